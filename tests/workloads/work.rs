// Sorts and hashes for as many milliseconds as its argument says.
use std::collections::HashMap;
use std::time::{Duration, Instant};

mod engine {
    #[inline(never)]
    pub fn churn(seed: u64) -> u64 {
        let mut numbers: Vec<u64> = (0..20000u64).map(|n| (n ^ seed).wrapping_mul(0x9e3779b97f4a7c15)).collect();
        numbers.sort();
        let counts: super::HashMap<u64, usize> = numbers.iter().map(|n| (n % 1000, 1)).collect();
        numbers[counts.len()]
    }
}

fn main() {
    let milliseconds = std::env::args().nth(1).unwrap().parse().unwrap();
    let start = Instant::now();
    let mut seed = 1;
    while start.elapsed() < Duration::from_millis(milliseconds) {
        seed = engine::churn(seed);
    }
    std::process::exit((seed == 42) as i32);
}
