#![no_main]

// The input is also its own material library. Each parser skips the other's statements.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    kawara_fuzz::exercise_with("model.obj", bytes, ("model.mtl", bytes));
});
