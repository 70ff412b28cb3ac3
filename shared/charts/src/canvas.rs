//! Shapes and lettering, written as SVG and rendered from that to PNG.

use std::collections::BTreeSet;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Resolvers, Tree};

use crate::ChartError;

pub(crate) const WIDTH: f64 = 720.0;
pub(crate) const HEIGHT: f64 = 640.0;
pub(crate) const MARGIN: f64 = 16.0;
/// About 10 points when the picture fills a phone's width.
pub(crate) const TEXT: f64 = 18.0;
const PIXELS_PER_UNIT: f64 = 1.5;

pub(crate) const UP: &str = "#d92b2b";
pub(crate) const DOWN: &str = "#12925a";
pub(crate) const INK: &str = "#1f2430";
pub(crate) const MUTED: &str = "#667085";
pub(crate) const GRID: &str = "#e4e7ec";
pub(crate) const PAPER: &str = "#ffffff";
pub(crate) const BLUE: &str = "#1d63d8";
pub(crate) const AMBER: &str = "#d98300";

/// One path a line, from `!` to `~`.
const OUTLINES: &str = include_str!(concat!(env!("OUT_DIR"), "/outlines.txt"));
const EM: f64 = 1000.0;
/// Every letter is this wide.
const ADVANCE: f64 = 602.0;
const CAP_HEIGHT: f64 = 729.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub svg: String,
    pub png: Vec<u8>,
}

pub(crate) type Point = (f64, f64);

#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
}

#[derive(Default)]
pub(crate) struct Canvas {
    body: String,
    letters: BTreeSet<u8>,
}

impl Canvas {
    pub(crate) fn rect(&mut self, (x, y): Point, width: f64, height: f64, colour: &str) {
        self.body += &format!(
            r#"<rect x="{x:.2}" y="{y:.2}" width="{width:.2}" height="{height:.2}" fill="{colour}"/>"#
        );
    }

    /// A single point is drawn as a dot.
    pub(crate) fn line(&mut self, points: &[Point], width: f64, colour: &str) {
        self.body += &match points {
            [] => return,
            [(x, y)] => format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{width}" fill="{colour}"/>"#),
            _ => format!(
                r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round"/>"#,
                list(points)
            ),
        };
    }

    pub(crate) fn polygon(&mut self, points: &[Point], colour: &str) {
        self.body += &format!(r#"<polygon points="{}" fill="{colour}"/>"#, list(points));
    }

    /// Centres the line on `y`, and leaves out what has no outline.
    pub(crate) fn text(
        &mut self,
        (x, y): Point,
        anchor: Anchor,
        size: f64,
        colour: &str,
        text: &str,
    ) {
        let x = match anchor {
            Anchor::Start => x,
            Anchor::Middle => x - text_width(text, size) / 2.0,
        };
        let scale = size / EM;
        let baseline = y + CAP_HEIGHT * scale / 2.0;
        let letters = drawable(text);
        self.body += &format!(
            r#"<g aria-label="{}" fill="{colour}" transform="matrix({scale:.5} 0 0 -{scale:.5} {x:.1} {baseline:.1})">"#,
            escape(&letters)
        );
        for (at, letter) in letters.bytes().enumerate().filter(|(_, letter)| *letter != b' ') {
            self.letters.insert(letter);
            self.body +=
                &format!(r##"<use xlink:href="#c{letter}" x="{}"/>"##, at as f64 * ADVANCE);
        }
        self.body += "</g>\n";
    }

    /// One line from the left margin, made smaller if it would not fit.
    pub(crate) fn row(&mut self, y: f64, size: f64, parts: &[(&str, String)]) {
        let step = |text: &str, size| text_width(text, size) + size;
        let needed = parts.iter().map(|(_, text)| step(text, size)).sum::<f64>() - size;
        let size = size * ((WIDTH - 2.0 * MARGIN) / needed.max(1.0)).min(1.0);
        let mut x = MARGIN;
        for (colour, text) in parts {
            self.text((x, y), Anchor::Start, size, colour, text);
            x += step(text, size);
        }
    }

    pub(crate) fn finish(self, title: &str) -> Result<Picture, ChartError> {
        let (width, height) = ((WIDTH * PIXELS_PER_UNIT) as u32, (HEIGHT * PIXELS_PER_UNIT) as u32);
        let outlines: String = (b'!'..=b'~')
            .zip(OUTLINES.lines())
            .filter(|(letter, _)| self.letters.contains(letter))
            .map(|(letter, path)| format!(r#"<path id="c{letter}" d="{path}"/>"#))
            .collect();
        let svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 {WIDTH} {HEIGHT}" role="img">
<title>{}</title>
<defs>{outlines}</defs>
<rect width="{WIDTH}" height="{HEIGHT}" fill="{PAPER}"/>
{}</svg>
"#,
            escape(title),
            self.body
        );
        let failed = |error: &dyn std::error::Error| ChartError::Render(error.to_string());
        let tree = Tree::from_str(&svg, &Options::default(), &Resolvers::default())
            .map_err(|error| failed(&error))?;
        let mut pixels = Pixmap::new(width, height).ok_or(ChartError::Empty)?;
        let zoom = Transform::from_scale(PIXELS_PER_UNIT as f32, PIXELS_PER_UNIT as f32);
        resvg::render(&tree, zoom, &mut pixels.as_mut());
        Ok(Picture { png: pixels.encode_png().map_err(|error| failed(&error))?, svg })
    }
}

pub(crate) fn text_width(text: &str, size: f64) -> f64 {
    drawable(text).len() as f64 * ADVANCE * size / EM
}

/// Red above zero and green below it.
pub(crate) fn colour_of(change: f64) -> &'static str {
    match change {
        _ if change > 0.0 => UP,
        _ if change < 0.0 => DOWN,
        _ => MUTED,
    }
}

fn drawable(text: &str) -> String {
    text.chars().filter(|letter| (' '..='~').contains(letter)).collect()
}

fn list(points: &[Point]) -> String {
    points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect()
}

fn escape(text: &str) -> String {
    // XML has no way at all to write these.
    let forbidden = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    (text.replace(forbidden, "").replace('&', "&amp;"))
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
