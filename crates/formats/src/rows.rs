//! One row of an edge list or of a table, as spreadsheets, R and NetworkX write it.

use crate::{Field, Line};

/// Replaces `cells` by those of the line. Returns NetworkX's dictionary of attributes, if one follows them.
pub(crate) fn split<'a>(line: &Line<'a>, cells: &mut Vec<Field<'a>>) -> Option<&'a [u8]> {
    cells.clear();
    cells.extend(line.cells());
    let has_gap =
        || line.text.windows(2).any(|pair| pair == b",," || pair == b";;") || b",;".contains(&line.text[0]);
    // Nearly every row is two or three plain numbers, between which any mix of separators will do.
    let is_plain = |cell: &Field| cell.integer.is_some() || cell.float().is_some();
    if cells.len() <= 3 && cells.iter().all(is_plain) && !line.text.contains(&b'"') && !has_gap() {
        return None;
    }
    cells.clear();
    let is_closed = line.text.ends_with(b"}") || line.text.ends_with(b"}\"");
    let opening = memchr::memchr(b'{', line.text).filter(|_| is_closed);
    let (text, attributes) = line.text.split_at(opening.unwrap_or(line.text.len()));
    let text = if attributes.ends_with(b"\"") { text.strip_suffix(b"\"").unwrap_or(text) } else { text };
    let separator =
        [b'\t', b';', b','].into_iter().find(|&mark| unprotected(text).any(|(_, byte)| byte == mark));
    let ends =
        unprotected(text).filter(|&(_, byte)| byte == separator.unwrap_or(b' ')).map(|(place, _)| place);
    let mut start = 0;
    for end in ends.chain([text.len()]) {
        let cell = text[start..end].trim_ascii();
        start = end + 1;
        // Runs of white space are one separator.
        if !cell.is_empty() || matches!(separator, Some(b';' | b',')) {
            cells.push(Field::new(if let [b'"', inside @ .., b'"'] = cell {
                inside.trim_ascii()
            } else {
                cell
            }));
        }
    }
    while cells.last().is_some_and(|cell| cell.text.is_empty()) {
        cells.pop();
    }
    opening.map(|_| attributes)
}

/// The bytes outside quotes and outside the parentheses of a tuple, with their places.
fn unprotected(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let (mut quoted, mut depth) = (false, 0u32);
    text.iter().copied().enumerate().filter(move |&(_, byte)| {
        match byte {
            b'"' => quoted = !quoted,
            b'(' if !quoted => depth += 1,
            b')' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        !quoted && depth == 0
    })
}

/// The value of `weight` in a dictionary of attributes. NumPy's numbers print as `np.float64(2.5)`.
pub(crate) fn weight_in(attributes: &[u8]) -> Option<Field<'_>> {
    let key = [&b"'weight':"[..], b"\"weight\":"]
        .into_iter()
        .find_map(|key| memchr::memmem::find(attributes, key).map(|place| place + key.len()));
    let value = attributes[key?..].split(|byte| b",}".contains(byte)).next()?.trim_ascii();
    let wrapped = value.strip_prefix(b"np.").and_then(|call| call.split(|byte| b"()".contains(byte)).nth(1));
    Some(Field::new(wrapped.unwrap_or(value)))
}
