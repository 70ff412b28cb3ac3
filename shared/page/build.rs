//! Compresses the bundle in `page/dist`.

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;

const BUNDLE: &str = "../../page/dist";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={BUNDLE}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for file in fs::read_dir(BUNDLE)? {
        let file = file?;
        let packed = fs::File::create(out.join(file.file_name()))?;
        let mut encoder = GzEncoder::new(packed, Compression::best());
        encoder.write_all(&fs::read(file.path())?)?;
        encoder.finish()?;
    }
    Ok(())
}
