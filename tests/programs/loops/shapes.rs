// As shapes.c.
use std::hint::black_box;

const COUNT: usize = 65536;

#[repr(align(64))]
struct Values([i32; COUNT]);

static INDEXED: Values = Values([1; COUNT]);
static ITERATED: Values = Values([2; COUNT]);
static ENDLESS: Values = Values([3; COUNT]);

trait Sweep {
    fn sweep(&self) -> i32;
}

struct Mesh<'a>(&'a [i32], &'a [i32], &'a [i32]);

impl<'a> Sweep for Mesh<'a> {
    #[inline(never)]
    fn sweep(&self) -> i32 {
        let mut sum = 0;
        for i in 0..self.0.len() { // INDEXED
            sum += self.0[i];
        }
        for value in self.1 { // ITERATED
            sum += *value;
        }
        let mut i = 0;
        loop { // ENDLESS
            sum += self.2[i];
            i += 1;
            if i == self.2.len() {
                break sum;
            }
        }
    }
}

fn main() {
    black_box(black_box(Mesh(&INDEXED.0, &ITERATED.0, &ENDLESS.0)).sweep());
}
