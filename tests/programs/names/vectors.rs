use std::hint::black_box;

struct Mesh {
    pressure: Vec<f64>,
    boundary: Vec<u32>,
}

impl Mesh {
    #[inline(never)]
    fn add(&mut self, cell: u32) {
        self.boundary.push(cell);
    }

    #[inline(never)]
    fn refine(&mut self, cells: usize) {
        self.pressure.resize(cells, 1.0);
    }
}

fn main() {
    let samples = vec![0.5f32; black_box(3000)];
    let squares: Vec<u64> = (0..black_box(500u64)).map(|i| i * i).collect();
    let mut mesh = Mesh { pressure: Vec::new(), boundary: Vec::new() };
    mesh.refine(black_box(4096));
    for cell in 0..black_box(2048) {
        mesh.add(cell);
    }
    black_box((&samples, &squares, &mesh));
}
