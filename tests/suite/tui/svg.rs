//! Draws the cells of a terminal screen as SVG.

use std::fmt::Write;

use vt100::{Cell, Color, Screen};

const WIDTH: usize = 9;
const HEIGHT: usize = 19;
const MARGIN: usize = 10;

const PALETTE: [&str; 16] = [
    "#1c1c1c", "#e5605a", "#5fb85f", "#d7af3f", "#5f9be6", "#c678dd", "#4db8c4", "#d0d0d0", "#767676",
    "#ff8787", "#87d787", "#ffd75f", "#87afff", "#d7afff", "#87d7d7", "#ffffff",
];

fn colours(cell: &Cell) -> (String, String) {
    let colour = |colour, default: usize| match colour {
        Color::Default => PALETTE[default].to_owned(),
        Color::Idx(index) => PALETTE[usize::from(index)].to_owned(),
        Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}"),
    };
    let (ink, ground) = (colour(cell.fgcolor(), 7), colour(cell.bgcolor(), 0));
    if cell.inverse() { (ground, ink) } else { (ink, ground) }
}

/// The directions in which a box-drawing character leaves its cell. Fonts leave gaps between them.
fn arms(symbol: &str) -> Option<&'static str> {
    let all = [
        ("─", "we"),
        ("│", "ns"),
        ("┃", "ns"),
        ("┌", "se"),
        ("┐", "sw"),
        ("└", "ne"),
        ("┘", "nw"),
        ("├", "nse"),
        ("┤", "nsw"),
        ("┬", "swe"),
        ("┴", "nwe"),
        ("┼", "nswe"),
    ];
    all.iter().find(|(known, _)| *known == symbol).map(|(_, arms)| *arms)
}

pub fn svg(screen: &Screen) -> String {
    let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
    let (width, height) =
        (usize::from(columns) * WIDTH + 2 * MARGIN, usize::from(rows) * HEIGHT + 2 * MARGIN);
    let page = colours(screen.cell(1, columns - 1).unwrap()).1;
    let (mut grounds, mut inks) = (String::new(), String::new());
    for row in 0..rows {
        let cells: Vec<_> = (0..columns).map(|column| screen.cell(row, column).unwrap()).collect();
        let look = |cell: &Cell| {
            (
                colours(cell),
                cell.bold(),
                cell.dim(),
                cell.underline(),
                arms(cell.contents()).map(|_| cell.contents().to_owned()),
            )
        };
        let (mut x, y) = (MARGIN, MARGIN + usize::from(row) * HEIGHT);
        for run in cells.chunk_by(|a, b| look(a) == look(b)) {
            let ((ink, ground), length) = (colours(run[0]), run.len() * WIDTH);
            if ground != page {
                writeln!(
                    grounds,
                    r#"<rect x="{x}" y="{y}" width="{length}" height="{HEIGHT}" fill="{ground}"/>"#
                )
                .unwrap();
            }
            inks += &draw_run(run, x, y, &ink);
            x += length;
        }
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15">
<rect width="{width}" height="{height}" rx="6" fill="{page}"/>
<g shape-rendering="crispEdges">
{grounds}</g>
{inks}</svg>
"#
    )
}

/// Cells that look alike, starting at `x`.
fn draw_run(run: &[&Cell], x: usize, y: usize, ink: &str) -> String {
    let first = run[0];
    let faint = if first.dim() { r#" opacity=".65""# } else { "" };
    if let Some(arms) = arms(first.contents()) {
        let centres =
            (0..run.len()).map(|at| format!("M{}.5 {}.5", x + at * WIDTH + WIDTH / 2, y + HEIGHT / 2));
        let strokes = [('n', "v-9.5"), ('s', "v9.5"), ('w', "h-4.5"), ('e', "h4.5")];
        let cell = |centre: String| {
            strokes
                .iter()
                .filter(|(arm, _)| arms.contains(*arm))
                .map(|(_, line)| format!("{centre}{line}"))
                .collect::<String>()
        };
        let path: String = if arms == "we" {
            format!("M{x} {}.5h{}", y + HEIGHT / 2, run.len() * WIDTH)
        } else {
            centres.map(cell).collect()
        };
        let thick = if first.contents() == "┃" { r#" stroke-width="3""# } else { "" };
        return format!("<path d=\"{path}\" stroke=\"{ink}\"{thick}{faint}/>\n");
    }
    let bold = if first.bold() { r#" font-weight="bold""# } else { "" };
    let underline = if first.underline() { r#" text-decoration="underline""# } else { "" };
    // Each word is placed by itself, so that the columns hold in any font.
    let (mut words, mut x) = (String::new(), x);
    for word in run.chunk_by(|a, b| a.contents().trim().is_empty() == b.contents().trim().is_empty()) {
        let text: String = word.iter().map(|cell| cell.contents().trim()).collect();
        if !text.is_empty() {
            write!(words, r#"<tspan x="{x}">{}</tspan>"#, text.replace('&', "&amp;").replace('<', "&lt;"))
                .unwrap();
        }
        x += word.len() * WIDTH;
    }
    if words.is_empty() {
        words
    } else {
        format!("<text y=\"{}\" fill=\"{ink}\"{bold}{underline}{faint}>{words}</text>\n", y + 14)
    }
}
