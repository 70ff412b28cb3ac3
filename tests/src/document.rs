//! Documents for tests that need no outside writer.

/// A synthetic page in a GBK font. Its last bytes are not UTF-8, like those of any real PDF.
pub fn pdf(text: &str) -> Vec<u8> {
    let page = format!("BT /F 9 Tf <{}> Tj ET", hex::encode(encoding_rs::GBK.encode(text).0));
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1/Resources<</Font<</F 5 0 R>>>>>>".into(),
        "<</Type/Page/Parent 2 0 R/Contents 4 0 R>>".into(),
        format!("<</Length {}>>stream\n{page}\nendstream", page.len()),
        "<</Type/Font/Subtype/Type0/Encoding/GBK-EUC-H/DescendantFonts[<<>>]>>".into(),
    ];
    let (mut body, mut index) = ("%PDF-1.4\n".to_owned(), String::new());
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let end = format!("trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n% ", body.len());
    let whole = format!("{body}xref\n0 6\n0000000000 65535 f \n{index}{end}");
    [whole.as_bytes(), b"\xff\xfe"].concat()
}
