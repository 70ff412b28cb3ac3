//! Changes that keep an input's syntax, which flipping bytes seldom does.

use std::ops::Range;

use fastrand::Rng;

/// Figures and times at the edges of the types that hold them.
const EDGES: [&str; 30] = [
    "",
    "null",
    "NaN",
    "inf",
    "0",
    "-1",
    "0.000001",
    "0.0000000000000000000000000001",
    "1e-28",
    "1e-320",
    "1e28",
    "1e308",
    "2147483647",
    "4294967295",
    "99999999999999",
    "99999999999999999",
    "-99999999999999999",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "79228162514264337593543950335",
    "253402207200",
    "-377705023201",
    "9999-12-31",
    "9999-12-30",
    "99991231",
    "99991230220000",
    "0000-01-01",
    "-009999-01-01",
    "2024-02-29",
];

/// Puts edge values, or others of the input's own, in place of a few of its figures or of every
/// copy of one. Now and then it repeats a line.
pub fn mutate(input: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = input.to_vec();
    for _ in 0..random.usize(1..4) {
        let figures = runs(&bytes, |byte| byte.is_ascii_digit() || b".-".contains(&byte));
        let (Some(place), Some(other)) = (random.choice(&figures), random.choice(&figures)) else {
            break;
        };
        let (old, edge) = (bytes[place.clone()].to_vec(), EDGES[random.usize(..EDGES.len())]);
        match random.u8(..10) {
            0 => {
                let line = random.choice(runs(&bytes, |byte| byte != b'\n')).unwrap();
                let copy = [&bytes[line.clone()], b"\n"].concat();
                bytes.splice(line.start..line.start, copy);
            }
            1 => {
                let other = bytes[other.clone()].to_vec();
                bytes.splice(place.clone(), other);
            }
            2..5 => {
                for place in figures.iter().rev() {
                    if bytes[place.clone()] == old {
                        bytes.splice(place.clone(), edge.bytes());
                    }
                }
            }
            _ => drop(bytes.splice(place.clone(), edge.bytes())),
        }
    }
    bytes
}

fn runs(bytes: &[u8], within: fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let chunks = bytes.chunk_by(|a, b| within(*a) == within(*b));
    chunks
        .filter_map(|chunk| {
            end += chunk.len();
            within(chunk[0]).then(|| end - chunk.len()..end)
        })
        .collect()
}
