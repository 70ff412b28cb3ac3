//! Takes the outlines of printable ASCII from the typeface Hack, so that the binary holds neither
//! a font nor the code to read one.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use skrifa::instance::{LocationRef, Size};
use skrifa::outline::pen::SvgPen;
use skrifa::{FontRef, MetadataProvider};

/// `canvas::EM` must agree.
const EM: f32 = 1000.0;

fn main() -> Result<(), Box<dyn Error>> {
    let font = FontRef::new(epaint_default_fonts::HACK_REGULAR)?;
    let mut lines = String::new();
    for letter in '!'..='~' {
        let glyph = font.charmap().map(letter).and_then(|id| font.outline_glyphs().get(id));
        let mut pen = SvgPen::with_precision(0);
        let glyph = glyph.ok_or(format!("the font has no {letter}"))?;
        glyph.draw((Size::new(EM), LocationRef::default()), &mut pen).map_err(|e| e.to_string())?;
        lines += &format!("{pen}\n");
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("outlines.txt"), lines)?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
