#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kawara_fuzz::exercise("robot.urdf", bytes));
