//! The hash algorithms of `string` and `file`.

use sha2::Digest;

/// `None` if `algorithm` is not one of CMake's.
pub fn digest(algorithm: &[u8], input: &[u8]) -> Option<Vec<u8>> {
    Some(match algorithm {
        b"MD5" => md5::Md5::digest(input).to_vec(),
        b"SHA1" => sha1::Sha1::digest(input).to_vec(),
        b"SHA224" => sha2::Sha224::digest(input).to_vec(),
        b"SHA256" => sha2::Sha256::digest(input).to_vec(),
        b"SHA384" => sha2::Sha384::digest(input).to_vec(),
        b"SHA512" => sha2::Sha512::digest(input).to_vec(),
        b"SHA3_224" => sha3::Sha3_224::digest(input).to_vec(),
        b"SHA3_256" => sha3::Sha3_256::digest(input).to_vec(),
        b"SHA3_384" => sha3::Sha3_384::digest(input).to_vec(),
        b"SHA3_512" => sha3::Sha3_512::digest(input).to_vec(),
        _ => return None,
    })
}

pub fn hex(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}
