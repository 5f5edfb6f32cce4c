// Each array is written once in every element.
mod grid {
    pub static mut CELLS: [u64; 500] = [0; 500];
}

#[inline(never)]
fn fill(values: *mut u64, count: usize) {
    for i in 0..count { // the loop
        unsafe { values.add(i).write_volatile(1) }
    }
}

fn main() {
    fill(std::ptr::addr_of_mut!(grid::CELLS).cast(), 500);
    let mut local = std::mem::MaybeUninit::<[u64; 9000]>::uninit();
    fill(local.as_mut_ptr().cast(), 9000);
}
