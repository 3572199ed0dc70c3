//! Options as users spell them, on the command line and in Python.

use crate::{Error, Focus, Method};

/// The names of the methods.
pub const METHOD_NAMES: [&str; 5] = ["auto", "textbook", "spectral", "sos", "gauss"];

/// Other solvers count memory in megabytes, and such a number read as bytes would silently allow no method.
const LEAST_BYTES: u64 = 1_000_000;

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
        (_, Some(degree), _) if degree == 0 || degree % 2 == 1 => usage("degree=D is an even number from 2"),
        (_, _, Some(0)) => usage("level=L is at least 1"),
        (Some("sos"), _, None) | (None, Some(_), None) => Ok(Method::Sos { degree }),
        (Some("spectral") | None, None, level) => Ok(Method::Spectral { level }),
        (Some(name), ..) if !METHOD_NAMES.contains(&name) => {
            usage(&format!("`{name}` is not one of the methods {}", METHOD_NAMES.join(", ")))
        }
        _ => usage(r#"degree=D goes only with method="sos", and level=L only with method="spectral""#),
    }
}

/// The side that `"bound"` or `"best"` names.
pub fn choose_focus(name: &str) -> Result<Focus, Error> {
    match name {
        "bound" => Ok(Focus::Bound),
        "best" => Ok(Focus::Best),
        _ => Err(Error::Usage(format!("the focus is `bound` or `best`, not `{name}`"))),
    }
}

/// A share such as `0.01` or `1%`.
pub fn parse_share(text: &str) -> Result<f64, Error> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().ok().filter(|share| share.is_finite() && *share >= 0.0);
    share
        .map(|share| share / whole)
        .ok_or_else(|| Error::Usage(format!("`{text}` is not a share like 0.01 or 1%")))
}

/// Bytes, from a size such as `500MB` or `4GiB`. A bare `K`, `M`, `G` or `T` is binary, as for `sort`.
pub fn parse_bytes(size: &str) -> Result<u64, Error> {
    let size = size.trim();
    let unit = if size.ends_with(|last| "kmgtKMGT".contains(last)) { "iB" } else { "" };
    match format!("{size}{unit}").parse::<bytesize::ByteSize>() {
        Ok(bytes) if bytes.0 >= LEAST_BYTES => Ok(bytes.0),
        Ok(_) => Err(Error::Usage(format!("`{size}` is under a megabyte; give a unit, as in 512M or 4GiB"))),
        Err(_) => Err(Error::Usage(format!("`{size}` is not a size like 512M or 4GiB"))),
    }
}

/// The threads to start when `wanted` are asked for. Past a few per core they only wait on one another, and
/// thousands take seconds to start.
pub fn usable_threads(wanted: usize) -> usize {
    const PER_CORE: usize = 4;
    if wanted <= PER_CORE {
        wanted
    } else {
        wanted.min(PER_CORE * std::thread::available_parallelism().map_or(1, usize::from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_binary_and_decimal_units() {
        let sizes = ["1000000", "2048k", "1.5G", "4 GiB", "500MB"].map(|size| parse_bytes(size).unwrap());
        assert_eq!(sizes, [1_000_000, 2 << 20, 3 << 29, 4 << 30, 500_000_000]);
        assert!(parse_bytes("4096").is_err());
    }
}
