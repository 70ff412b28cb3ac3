//! From glyphs in the order of drawing to lines of pieces, from the top down. Distances are in ems.

use std::collections::{BTreeMap, HashSet};

use super::page::{Glyph, Page, Point};

const WORD_GAP: f64 = 0.17;
const COLUMN_GAP: f64 = 0.9;
/// In points: rules that are closer than this are one.
pub(super) const NEAR: f64 = 3.0;

/// Text with no column's gap and no rule in it.
pub(super) struct Piece {
    pub text: String,
    pub left: f64,
    pub right: f64,
    y: f64,
    size: f64,
    /// Whether a space was drawn after it.
    is_spaced: bool,
}

pub(super) struct Line {
    pub y: f64,
    pub pieces: Vec<Piece>,
    /// Where upright rules cross it, from the left.
    pub walls: Vec<f64>,
}

/// An upright rule at `x` = `at`, or a level one at `y` = `at`.
pub(super) struct Rule {
    pub at: f64,
    pub from: f64,
    pub to: f64,
}

/// A page, turned so that most of its text runs from left to right.
pub(super) struct Upright {
    pub lines: Vec<Line>,
    pub floors: Vec<Rule>,
    /// What runs in other directions, such as a watermark.
    pub askew: String,
}

pub(super) fn of(page: Page) -> Upright {
    let mut counts = BTreeMap::<i32, usize>::new();
    page.glyphs.iter().for_each(|glyph| *counts.entry(glyph.angle).or_default() += 1);
    // A watermark can outnumber the text of a short page.
    let weight = |(angle, count): &(i32, usize)| (angle % 90 == 0, *count);
    let main = counts.into_iter().max_by_key(weight).map_or(0, |(angle, _)| angle);
    let (sin, cos) = f64::from(main).to_radians().sin_cos();
    let turned = |(x, y): Point| (x * cos + y * sin, y * cos - x * sin);

    let (mut walls, mut floors) = (Vec::new(), Vec::new());
    for (from, to) in page.rules {
        let ((x, y), (p, q)) = (turned(from), turned(to));
        match ((x - p).abs(), (y - q).abs()) {
            (..0.5, NEAR..) => walls.push(Rule { at: x, from: y.min(q), to: y.max(q) }),
            (NEAR.., ..0.5) => floors.push(Rule { at: y, from: x.min(p), to: x.max(p) }),
            _ => {}
        }
    }
    walls.sort_by(|a, b| a.at.total_cmp(&b.at));

    let (mut runs, mut drawn) = (Vec::<Piece>::new(), HashSet::new());
    let (mut askew, mut askew_end) = (String::new(), (0.0, 0.0));
    for Glyph { text, start, width, size, angle } in page.glyphs {
        if (3..358).contains(&(angle - main).rem_euclid(360)) {
            let is_apart = (start.0 - askew_end.0).hypot(start.1 - askew_end.1) > WORD_GAP * size;
            askew.extend([if is_apart { " " } else { "" }, &text]);
            let (sin, cos) = f64::from(angle).to_radians().sin_cos();
            askew_end = (start.0 + width * cos, start.1 + width * sin);
            continue;
        }
        let (left, y) = turned(start);
        let piece = Piece { text, left, right: left + width, y, size, is_spaced: false };
        let is_space = piece.text.trim().is_empty();
        if is_space && let Some(run) = runs.last_mut() {
            run.is_spaced = true;
        }
        if is_space || is_overprint(&piece, &mut drawn) {
            continue;
        }
        match runs.last_mut() {
            Some(run) if (run.y - y).abs() < 0.1 * size && run.reaches(&piece, &walls) => {
                run.join(&piece);
            }
            _ => runs.push(piece),
        }
    }
    Upright { lines: gathered(runs, &walls), floors, askew }
}

/// Bold is often faked by drawing twice, a hair apart, and 10 must not become 1100.
fn is_overprint(glyph: &Piece, drawn: &mut HashSet<(String, i32, i32)>) -> bool {
    let step = 0.06 * glyph.size;
    let (x, y) = ((glyph.left / step) as i32, (glyph.y / step) as i32);
    let mut key = (glyph.text.clone(), x, y);
    for (dx, dy) in (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (dx, dy))) {
        (key.1, key.2) = (x.saturating_add(dx), y.saturating_add(dy));
        if glyph.right - glyph.left > 2.0 * step && drawn.contains(&key) {
            return true;
        }
    }
    drawn.insert((key.0, x, y));
    false
}

fn gathered(mut runs: Vec<Piece>, walls: &[Rule]) -> Vec<Line> {
    runs.sort_by(|a, b| b.y.total_cmp(&a.y));
    let mut rows = Vec::<Vec<Piece>>::new();
    for run in runs {
        match rows.last_mut() {
            Some(row) if row[0].y - run.y < 0.55 * row[0].size.min(run.size) + 1.0 => row.push(run),
            _ => rows.push(vec![run]),
        }
    }
    let line = |mut row: Vec<Piece>| {
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
        let (y, mut pieces) = (row[0].middle(), Vec::<Piece>::new());
        for run in row {
            match pieces.last_mut() {
                Some(piece) if piece.reaches(&run, walls) => piece.join(&run),
                _ => pieces.push(run),
            }
        }
        let crossing = walls.iter().filter(|wall| (wall.from..=wall.to).contains(&y));
        let mut walls: Vec<_> = crossing.map(|wall| wall.at).collect();
        walls.dedup_by(|next, last| *next - *last < NEAR);
        Line { y, pieces, walls }
    };
    rows.into_iter().map(line).collect()
}

impl Piece {
    fn middle(&self) -> f64 {
        self.y + 0.3 * self.size
    }

    fn reaches(&self, next: &Self, walls: &[Rule]) -> bool {
        let first = walls.partition_point(|wall| wall.at < self.right - 0.2 * self.size);
        let mut between =
            walls[first..].iter().take_while(|it| it.at < next.left + 0.2 * next.size);
        (-0.6..COLUMN_GAP).contains(&((next.left - self.right) / next.size.max(self.size)))
            && !between.any(|wall| (wall.from..=wall.to).contains(&next.middle()))
    }

    fn join(&mut self, next: &Self) {
        let is_wide = |c: Option<char>| c.is_some_and(|c| c >= '\u{2e80}');
        let is_chinese = is_wide(self.text.chars().last()) && is_wide(next.text.chars().next());
        let gap = (next.left - self.right) / next.size.max(self.size);
        // A raised 1 after 100 must not read as 1001.
        if next.y - self.y > 0.2 * self.size && next.size < 0.9 * self.size {
            self.text.push('^');
        } else if gap > if is_chinese && !self.is_spaced { 0.45 } else { WORD_GAP }
            || (next.y - self.y).abs() > 0.2 * self.size
        {
            self.text.push(' ');
        }
        self.text.push_str(&next.text);
        (self.right, self.y, self.size) = (next.right, next.y, next.size);
        self.is_spaced = next.is_spaced;
    }
}
