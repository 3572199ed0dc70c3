//! The library names an option as `format="qs"` or `time_limit`. Here that becomes a flag.

/// Those with an underscore are recognised without a value too.
const OPTIONS: [&str; 16] = [
    "assume",
    "degree",
    "exact",
    "focus",
    "format",
    "gap",
    "instance",
    "level",
    "memory_limit",
    "method",
    "objective",
    "output",
    "repeats",
    "solutions",
    "stop_at",
    "time_limit",
];

/// The message with each option spelled as a flag. What it quotes in backquotes is the user's, and stays.
pub(super) fn as_flags(message: &str) -> String {
    let pieces = message.split('`').zip([false, true].into_iter().cycle());
    let respelled = pieces.map(|(piece, is_quoted)| match is_quoted {
        true => piece.to_owned(),
        false => Vec::from_iter(piece.split(' ').map(as_flag)).join(" "),
    });
    Vec::from_iter(respelled).join("`")
}

fn as_flag(word: &str) -> String {
    let end = word.find(|letter: char| !letter.is_ascii_lowercase() && letter != '_').unwrap_or(word.len());
    let (name, rest) = word.split_at(end);
    let flag = || format!("--{}", name.replace('_', "-"));
    match rest.strip_prefix('=') {
        _ if !OPTIONS.contains(&name) => word.into(),
        Some(value) => value
            .strip_prefix("true")
            .map_or_else(|| format!("{} {}", flag(), value.replace('"', "")), |rest| flag() + rest),
        None if name.contains('_') && rest.len() <= 1 => flag() + rest,
        None => word.into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn options_become_flags_and_other_text_stays() {
        let message =
            r#"time_limit.cnf: `format=a` has no format; use format="qs", repeats=true or raise time_limit"#;
        let expected =
            "time_limit.cnf: `format=a` has no format; use --format qs, --repeats or raise --time-limit";
        assert_eq!(super::as_flags(message), expected);
    }
}
