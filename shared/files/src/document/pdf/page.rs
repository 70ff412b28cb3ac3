//! Running a page's drawing commands for what they place: glyphs, and the rules of tables.

use std::collections::HashMap;
use std::rc::Rc;

use lopdf::content::{Content, Operation};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream};
use xclaw_sheets::UNPACKED_BYTES;

use super::font::Font;
use super::{entry, number};
use crate::document::Unreadable;

const DEEPEST: usize = 12;
/// Word draws a rule as a filled box that is thinner than this.
const THIN: f64 = 2.5;

pub(super) type Point = (f64, f64);
type Matrix = [f64; 6];
const IDENTITY: Matrix = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0];

#[derive(Default)]
pub(super) struct Page {
    pub glyphs: Vec<Glyph>,
    pub rules: Vec<(Point, Point)>,
    pub has_pictures: bool,
    pub is_damaged: bool,
}

pub(super) struct Glyph {
    pub text: String,
    /// On its baseline.
    pub start: Point,
    pub width: f64,
    pub size: f64,
    /// The direction of writing, in degrees from 0 to 359.
    pub angle: i32,
}

#[derive(Clone, Default)]
struct State {
    matrix: Matrix,
    font: Option<Rc<Font>>,
    size: f64,
    letter_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
}

pub(super) struct Painter<'a> {
    document: &'a Document,
    /// By the address of their dictionaries: one name means different fonts in different forms.
    fonts: HashMap<*const Dictionary, Rc<Font>>,
    unpacked: usize,
    page: Page,
}

impl<'a> Painter<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        Self { document, fonts: HashMap::new(), unpacked: 0, page: Page::default() }
    }

    pub(super) fn paint(&mut self, id: ObjectId) -> Result<Page, Unreadable> {
        let (document, mut program) = (self.document, Vec::new());
        for id in document.get_page_contents(id) {
            let stream = document.get_object(id).and_then(Object::as_stream).ok();
            program.extend(self.unpack(stream)?);
            program.push(b'\n');
        }
        let parent = |node: &&'a Dictionary| entry(document, node, "Parent")?.as_dict().ok();
        let mut line = std::iter::successors(document.get_dictionary(id).ok(), parent).take(64);
        let resources = line.find_map(|node| entry(document, node, "Resources")?.as_dict().ok());
        let state = State { matrix: IDENTITY, stretch: 1.0, ..State::default() };
        self.run(&program, resources, state, 0)?;
        Ok(std::mem::take(&mut self.page))
    }

    /// A form counts each time that it is drawn, which also ends forms that draw each other.
    fn unpack(&mut self, stream: Option<&Stream>) -> Result<Vec<u8>, Unreadable> {
        let content = stream.and_then(|stream| stream.decompressed_content().ok());
        // lopdf gives nothing, and no error, for what it cannot inflate. Nothing deflates to a few bytes.
        let packed = stream.map_or(0, |stream| stream.content.len());
        self.page.is_damaged |= content.as_ref().is_none_or(|it| it.is_empty() && packed > 20);
        let content = content.unwrap_or_default();
        self.unpacked += content.len();
        if self.unpacked > UNPACKED_BYTES { Err(Unreadable::TooLarge) } else { Ok(content) }
    }

    fn operations(&mut self, program: &[u8]) -> Vec<Operation> {
        let content = Content::decode_strict(program).or_else(|_| {
            // lopdf stops at a zero byte, and at white space after a comment.
            let lines = program.split(|byte| b"\r\n\0".contains(byte));
            let lines = lines.filter(|line| !line.trim_ascii_start().starts_with(b"%"));
            let plain = lines.collect::<Vec<_>>().join(&b'\n');
            Content::decode_strict(&plain).or_else(|_| {
                self.page.is_damaged = true;
                Content::decode(program)
            })
        });
        content.map(|content| content.operations).unwrap_or_default()
    }

    fn run(
        &mut self,
        program: &[u8],
        resources: Option<&'a Dictionary>,
        mut state: State,
        depth: usize,
    ) -> Result<(), Unreadable> {
        let document = self.document;
        let resource = |kind: &str, name: &Object| {
            let all = entry(document, resources?, kind)?.as_dict().ok()?;
            all.get_deref(name.as_name().ok()?, document).ok()
        };
        let (mut saved, mut line, mut pen) = (Vec::new(), IDENTITY, IDENTITY);
        let (mut path, mut at) = (Vec::<(Point, Point, bool)>::new(), (0.0, 0.0));
        for Operation { operator, operands } in self.operations(program) {
            let numbers: Vec<_> = operands.iter().filter_map(number).collect();
            match (operator.as_str(), &numbers[..], operands.first()) {
                ("q", ..) => saved.push(state.clone()),
                ("Q", ..) => state = saved.pop().unwrap_or(state),
                ("cm", &[a, b, c, d, e, f], _) => {
                    state.matrix = then([a, b, c, d, e, f], state.matrix)
                }
                ("BT", ..) => line = IDENTITY,
                ("Tm", &[a, b, c, d, e, f], _) => line = [a, b, c, d, e, f],
                ("Td", &[x, y], _) => line = moved(line, x, y),
                ("TD", &[x, y], _) => (line, state.leading) = (moved(line, x, y), -y),
                ("T*" | "'", ..) => line = moved(line, 0.0, -state.leading),
                ("\"", &[word, letter], _) => {
                    (state.word_spacing, state.letter_spacing) = (word, letter);
                    line = moved(line, 0.0, -state.leading);
                }
                ("Tc", &[value], _) => state.letter_spacing = value,
                ("Tw", &[value], _) => state.word_spacing = value,
                ("Tz", &[value], _) => state.stretch = value / 100.0,
                ("TL", &[value], _) => state.leading = value,
                ("Ts", &[value], _) => state.rise = value,
                ("Tf", &[size], Some(name)) => {
                    let font = resource("Font", name).and_then(|font| font.as_dict().ok());
                    state.size = size;
                    state.font = font.map(|font| {
                        let known = self.fonts.entry(std::ptr::from_ref(font));
                        known.or_insert_with(|| Rc::new(Font::read(document, font))).clone()
                    });
                }
                ("m", &[x, y], _) => at = place(state.matrix, x, y),
                ("l", &[x, y], _) => {
                    let from = std::mem::replace(&mut at, place(state.matrix, x, y));
                    path.push((from, at, false));
                }
                ("c" | "v" | "y", &[.., x, y], _) => at = place(state.matrix, x, y),
                ("re", &[x, y, width, height], _) => {
                    let corners =
                        [(x, y), (x + width, y), (x + width, y + height), (x, y + height)];
                    let [a, b, c, d] = corners.map(|(x, y)| place(state.matrix, x, y));
                    let is_thin = (a.0 - c.0).abs().min((a.1 - c.1).abs()) < THIN;
                    path.extend([(a, b), (b, c), (c, d), (d, a)].map(|(p, q)| (p, q, is_thin)));
                }
                ("S" | "s" | "B" | "B*" | "b" | "b*" | "f" | "F" | "f*", ..) => {
                    let is_stroked = !operator.starts_with(['f', 'F']);
                    let seen = path.drain(..).filter(|(.., is_thin)| is_stroked || *is_thin);
                    self.page.rules.extend(seen.map(|(from, to, _)| (from, to)));
                }
                ("n", ..) => path.clear(),
                ("BI", ..) => self.page.has_pictures = true,
                ("Do", _, Some(name)) => match resource("XObject", name) {
                    Some(Object::Stream(it)) if depth < DEEPEST => {
                        self.draw(it, resources, state.clone(), depth)?;
                    }
                    _ => self.page.is_damaged = true,
                },
                _ => {}
            }
            if ["BT", "Tm", "Td", "TD", "T*", "'", "\""].contains(&&*operator) {
                pen = line;
            }
            match (operator.as_str(), operands.last()) {
                ("Tj" | "'" | "\"", Some(string)) => self.show(string, &state, &mut pen),
                ("TJ", Some(Object::Array(parts))) => {
                    parts.iter().for_each(|part| self.show(part, &state, &mut pen));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn draw(
        &mut self,
        object: &'a Stream,
        outer: Option<&'a Dictionary>,
        mut state: State,
        depth: usize,
    ) -> Result<(), Unreadable> {
        let document = self.document;
        let get = |key: &str| entry(document, &object.dict, key);
        if get("Subtype").and_then(|it| it.as_name().ok()) != Some(b"Form") {
            self.page.has_pictures = true;
            return Ok(());
        }
        let matrix = get("Matrix").and_then(|it| it.as_array().ok()).into_iter().flatten();
        let matrix = matrix.filter_map(number).collect::<Vec<_>>().try_into().unwrap_or(IDENTITY);
        state.matrix = then(matrix, state.matrix);
        let program = self.unpack(Some(object))?;
        let resources = get("Resources").and_then(|it| it.as_dict().ok()).or(outer);
        self.run(&program, resources, state, depth + 1)
    }

    /// Shows a string, or moves back by a number of thousandths of an em.
    fn show(&mut self, part: &Object, state: &State, pen: &mut Matrix) {
        let State { size, stretch, letter_spacing, .. } = *state;
        let (Ok(string), Some(font)) = (part.as_str(), &state.font) else {
            self.page.is_damaged |= part.as_str().is_ok_and(|string| !string.is_empty());
            *pen = moved(*pen, -number(part).unwrap_or(0.0) / 1000.0 * size * stretch, 0.0);
            return;
        };
        for letter in font.letters(string) {
            let matrix @ [a, b, c, d, ..] = then(*pen, state.matrix);
            // Slight spacing belongs to the letter. Some programs use a wide one to reach the next column.
            let width = letter.width * size + letter_spacing.min(0.3 * size.abs());
            self.page.glyphs.push(Glyph {
                text: letter.text,
                start: place(matrix, 0.0, state.rise),
                width: (width * stretch * a.hypot(b)).abs(),
                size: (size * c.hypot(d)).abs(),
                angle: ((b * size).atan2(a * size).to_degrees().round() as i32).rem_euclid(360),
            });
            let spacing = letter_spacing + if letter.is_space { state.word_spacing } else { 0.0 };
            *pen = moved(*pen, (letter.width * size + spacing) * stretch, 0.0);
        }
    }
}

fn place([a, b, c, d, e, f]: Matrix, x: f64, y: f64) -> Point {
    (a * x + c * y + e, b * x + d * y + f)
}

fn moved(matrix: Matrix, x: f64, y: f64) -> Matrix {
    then([1.0, 0.0, 0.0, 1.0, x, y], matrix)
}

fn then([a, b, c, d, e, f]: Matrix, next: Matrix) -> Matrix {
    let [p, q, r, s, ..] = next;
    let (x, y) = place(next, e, f);
    [a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s, x, y]
}
