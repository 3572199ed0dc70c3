//! Options as users spell them, on the command line and in Python.

use crate::{Error, Method};

/// What `--method` takes.
pub const METHOD_NAMES: [&str; 5] = ["auto", "textbook", "spectral", "sos", "gauss"];

/// The method that a name, a degree and a level ask for. A degree implies `sos`, and a level `spectral`.
pub fn choose_method(
    name: Option<&str>,
    degree: Option<usize>,
    level: Option<usize>,
) -> Result<Method, Error> {
    let usage = |message: &str| Err(Error::Usage(message.into()));
    match (name, degree, level) {
        (None | Some("auto"), None, None) => Ok(Method::Auto),
        (Some("textbook"), None, None) => Ok(Method::Textbook),
        (Some("gauss"), None, None) => Ok(Method::Gauss),
        (_, Some(degree), _) if degree == 0 || degree % 2 == 1 => usage("--degree is an even number from 2"),
        (_, _, Some(0)) => usage("--level is at least 1"),
        (Some("sos"), _, None) | (None, Some(_), None) => Ok(Method::Sos { degree }),
        (Some("spectral") | None, None, level) => Ok(Method::Spectral { level }),
        (Some(name), ..) if !METHOD_NAMES.contains(&name) => {
            usage(&format!("`{name}` is not one of the methods {}", METHOD_NAMES.join(", ")))
        }
        _ => usage("--degree goes only with --method sos, and --level only with --method spectral"),
    }
}

/// Bytes, from a size such as `500MB` or `4GiB`. A bare `K`, `M`, `G` or `T` is binary, as for `ulimit` and `sort`.
pub fn parse_bytes(size: &str) -> Result<u64, Error> {
    let size = size.trim();
    let unit = if size.ends_with(|last| "kmgtKMGT".contains(last)) { "iB" } else { "" };
    match format!("{size}{unit}").parse::<bytesize::ByteSize>() {
        Ok(bytes) if bytes.0 > 0 => Ok(bytes.0),
        _ => Err(Error::Usage(format!("`{size}` is not a size like 512M or 4GiB"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_binary_and_decimal_units() {
        let sizes = ["1000", "2k", "1.5G", "4 GiB", "500MB"].map(|size| parse_bytes(size).unwrap());
        assert_eq!(sizes, [1000, 2048, 3 << 29, 4 << 30, 500_000_000]);
    }
}
