"""Writes synthetic documents into the current folder, with the libraries that people use."""

import io
import zipfile
import zlib
from datetime import date, datetime
from pathlib import Path

import docx
import openpyxl
import pptx
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Spacer, Table

TITLE = "合成数据：甲公司 2025 年报 R&D"
ROWS = [["项目", "本期", "上期"], ["营业收入", "1,234.56", "-7.8%"], ["其他收益", "", "90"]]


def picture() -> io.BytesIO:
    content = io.BytesIO()
    Image.new("RGB", (8, 8)).save(content, "PNG")
    content.seek(0)
    return content


def word() -> None:
    document = docx.Document()
    document.add_heading(TITLE, 1)
    paragraph = document.add_paragraph("利润 100", style="List Bullet")
    paragraph.add_run("1").font.superscript = True
    table = document.add_table(4, 3)
    for row, values in enumerate(ROWS):
        for column, value in enumerate(values):
            table.cell(row, column).text = value
    table.cell(3, 0).merge(table.cell(3, 1)).text = "合计"
    table.cell(3, 2).text = "甲|乙\n丙"
    document.sections[0].header.paragraphs[0].text = "单位：万元"
    document.save("report.docx")
    scan = docx.Document()
    scan.add_picture(picture())
    scan.save("scan.docx")


def excel() -> None:
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = TITLE.replace("：", "")
    for row in ROWS:
        sheet.append(row)
    sheet = book.create_sheet("格式")
    sheet.append([1, 0.0725, date(2025, 3, 4), datetime(2025, 3, 4, 9, 31, 5), True, "=A1*2"])
    sheet["A1"].number_format = "000000"
    sheet["B1"].number_format = "0.00%"
    sheet["XFD1048576"] = "角落"
    book.save("report.xlsx")


def slides() -> None:
    deck, box = pptx.Presentation(), [Inches(1), Inches(2), Inches(6), Inches(2)]
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = TITLE
    first.notes_slide.notes_text_frame.text = "先讲收入"
    table = first.shapes.add_table(3, 3, *box).table
    for row, values in enumerate(ROWS):
        for column, value in enumerate(values):
            table.cell(row, column).text = value
    data = CategoryChartData(number_format="0.0%")  # type: ignore[no-untyped-call]
    data.categories = ["一季度", "二季度"]
    data.add_series("毛利率", [0.915, 0.9])  # type: ignore[no-untyped-call]
    second.shapes.add_chart(XL_CHART_TYPE.LINE, *box, data)
    deck.save("report.pptx")


def report(name: str, font: str, ruled: bool, encrypt: StandardEncryption | None = None) -> None:
    face = ("FONT", (0, 0), (-1, -1), font)
    style: list[tuple[object, ...]] = [face, ("ALIGN", (1, 1), (-1, -1), "RIGHT")]
    if ruled:
        style.append(("GRID", (0, 0), (-1, -1), 0.5, "black"))
    story = [Table([[TITLE]], style=[face]), Spacer(1, 9), Table(ROWS, colWidths=90, style=style)]
    SimpleDocTemplate(name, encrypt=encrypt).build(story)


def pdfs() -> None:
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    # No Chinese font comes with reportlab, so its own lends a shape to each character.
    embedded = TTFont("Embedded", "Vera.ttf")
    for code in map(ord, TITLE + str(ROWS)):
        embedded.face.charToGlyph.setdefault(code, embedded.face.charToGlyph[ord("W")])
        embedded.face.charWidths.setdefault(code, 1000)
    pdfmetrics.registerFont(embedded)
    report("cid.pdf", "STSong-Light", ruled=True)
    report("embedded.pdf", "Embedded", ruled=False)
    report("no-copying.pdf", "STSong-Light", True, StandardEncryption("", "owner", canCopy=0))
    report("locked.pdf", "STSong-Light", True, StandardEncryption("secret", strength=128))

    wrapped = [["A long" + " " * 6 + "label\nthat" + " " * 6 + "wraps", "5"], ["B", "6"]]
    grid = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
    SimpleDocTemplate("wrapped.pdf").build([Table(wrapped, style=grid)])

    for name, with_text in [("scan.pdf", False), ("mixed.pdf", True)]:
        canvas = Canvas(name)
        if with_text:
            canvas.drawString(72, 600, "drawn first, and lower")
            for shift in (0, 0.3):
                canvas.drawString(72 + shift, 700, "Bold 1100.50")
            canvas.rotate(30)
            canvas.drawString(380, 520, "DRAFT")
            canvas.showPage()
        canvas.drawImage(ImageReader(picture()), 72, 72)
        canvas.save()


def by_hand(name: str, stream: bytes) -> None:
    """A page whose content is `stream`, deflated, and which can draw that again as /Self."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</XObject<</Self 4 0 R>>>>>>",
        b"<</Subtype/Form/Filter/FlateDecode/Length %d>>stream\n%b\nendstream"
        % (len(stream), stream),
    ]
    body, index = b"%PDF-1.4\n", b"xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    end = b"trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % len(body)
    Path(name).write_bytes(body + index + end)


def broken() -> None:
    for name in ["cid.pdf", "report.docx", "report.xlsx", "report.pptx"]:
        whole = Path(name).read_bytes()
        Path(f"cut-{name}").write_bytes(whole[: len(whole) // 2])
    by_hand("circular.pdf", zlib.compress(b"/Self Do"))
    by_hand("greedy.pdf", zlib.compress(b"q " * 3_000_000))
    # Only the wrapping of an encrypted file: none of these libraries encrypts one.
    stream = "EncryptedPackage\0".encode("utf-16-le")
    Path("locked.docx").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504) + stream)
    bodies = {"deep.docx": b"<p>" * 100_000 + b"</p>" * 100_000, "bomb.docx": b" " * (201 << 20)}
    for name, body in bodies.items():
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("word/document.xml", body)
            archive.writestr("_rels/.rels", zipfile.ZipFile("report.docx").read("_rels/.rels"))


if __name__ == "__main__":
    for write in (word, excel, slides, pdfs, broken):
        write()
