#![no_main]

// An input is a GLB file, or JSON followed by a zero byte and the contents of `buffer.bin`. The second form
// has no chunk lengths, so a mutation that changes the length of the JSON still reaches the buffer.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (model, buffer) = match bytes.iter().position(|&byte| byte == 0) {
        Some(zero) if !bytes.starts_with(b"glTF") => (&bytes[..zero], &bytes[zero + 1..]),
        _ => (bytes, &[][..]),
    };
    kawara_fuzz::exercise_with("model.gltf", model, ("buffer.bin", buffer));
});
