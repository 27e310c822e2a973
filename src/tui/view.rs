//! The whole screen as a function of the application's state.

use ratatui::layout::{Margin, Rect};

use super::app::App;
use super::keymap::{Action, Keymap};
use super::phrases;
use super::tabs::{Hint, Tab};
use super::theme::Role;
use super::widgets::{Canvas, Hit, Text};
use crate::model::Finding;
use crate::model::text::count;

/// From this width on, the details stand beside the list instead of under it.
const WIDE: u16 = 120;

pub fn draw(canvas: &mut Canvas, app: &App) {
    let area = canvas.area();
    if area.height < 6 {
        canvas.line(area, 0, Text::plain("cmtune needs more rows"));
        return;
    }
    let row = |y: u16| Rect { y, height: 1, ..area };
    let status = status_lines(app, area.width.saturating_sub(2).into());
    let status_height = (status.len() as u16).clamp(1, area.height / 4);
    let body = Rect { y: 2, height: area.height - 3 - status_height, ..area };
    draw_header(canvas, row(0), app);
    draw_tabs(canvas, row(1), app);
    draw_body(canvas, body, app);
    for ((text, hit), y) in status.into_iter().zip(body.bottom()..area.height - 1) {
        canvas.line(row(y).inner(Margin::new(1, 0)), 0, text);
        canvas.hit(row(y), hit);
    }
    for popup in &app.popups {
        canvas.caret = None;
        popup.draw(canvas, Rect { y: 1, height: body.height + 1, ..body }, &app.scene);
    }
    draw_footer(canvas, row(area.height - 1), app);
}

fn draw_header(canvas: &mut Canvas, area: Rect, app: &App) {
    let scene = &app.scene;
    let width = usize::from(area.width.saturating_sub(2));
    let edits = scene.edits().len();
    let edits = Text::of(Role::Edited, if edits > 0 { count(edits, "edit") } else { String::new() });
    let state = Text::join([edits, scene.state()], " · ");
    let room = width.saturating_sub(state.width() + 2);
    let name =
        Text::of(Role::Heading, "cmtune  ").and(Role::Strong, scene.project_name()).and(Role::Dim, " → ");
    let directory = Text::plain(&scene.build_label).fit_middle(room.saturating_sub(name.width()).max(12));
    let presets = Text::of(Role::Value, scene.live.presets().join(" + "));
    let mut title = name.then(directory);
    for fact in [presets, Text::dim(scene.generator()), Text::dim(scene.build_type())] {
        if title.width() + fact.width() + 3 <= room {
            title = Text::join([title, fact], " · ");
        }
    }
    canvas.tint(area, Role::Bar);
    canvas.line(
        area.inner(Margin::new(1, 0)),
        0,
        title.fit(room).pad(width.saturating_sub(state.width())).then(state),
    );
}

fn draw_tabs(canvas: &mut Canvas, area: Rect, app: &App) {
    let mut x = 0;
    for (tab, name, action) in Tab::ALL {
        let key = app.scene.keymap.key(action);
        let text = match (tab == app.tab, area.width >= 72 && key.len() == 1) {
            (true, true) => Text::of(Role::Tab, format!(" {key} {name} ")),
            (true, false) => Text::of(Role::Tab, format!(" {name} ")),
            (false, true) => Text::dim(format!(" {key} ")).and(Role::Text, format!("{name} ")),
            (false, false) => Text::plain(format!(" {name} ")),
        };
        let drawn = canvas.put(x, area.y, area.width.saturating_sub(x), &text);
        canvas.hit(drawn, Hit::Action(action));
        x = drawn.right();
    }
}

fn draw_body(canvas: &mut Canvas, area: Rect, app: &App) {
    let page = app.pages.get(app.tab);
    // Under a window, only part of the details would show.
    let has_room = area.height >= 11 && (app.popups.is_empty() || area.width >= WIDE);
    let Some(details) = app.details.as_ref().filter(|_| has_room) else {
        return page.draw(canvas, area, &app.scene);
    };
    let (list, pane) = if area.width >= WIDE {
        let width = (area.width * 11 / 20).min(110);
        (Rect { width, ..area }, Rect { x: width, width: area.width - width, ..area })
    } else {
        // Measured on the whole screen, so that the list stays still when a finding appears.
        let height = (canvas.area().height * 13 / 24).min(area.height - 3);
        let needed = page.length().filter(|_| app.typing.is_none()).map(|rows| rows.max(2) + 2);
        let height = needed.map_or(height, |needed| needed.min(height.into()) as u16);
        (Rect { height, ..area }, Rect { y: area.y + height - 1, height: area.height - height + 1, ..area })
    };
    page.draw(canvas, list, &app.scene);
    canvas.hit(pane, Hit::Details);
    let inside = canvas.frame(pane, Text::of(Role::Strong, &details.title), Text::default());
    if details.draw(canvas, inside, &app.scroll) {
        let more = Text::dim("↓ ").and(Role::Key, app.scene.keymap.key(Action::Zoom)).and(Role::Dim, " more");
        let drawn =
            canvas.label(inside.right().saturating_sub(more.width() as u16 + 2), inside.bottom(), more);
        canvas.hit(drawn, Hit::Action(Action::Zoom));
    }
}

/// The running job, the latest message, and the finding that the keys act on.
fn status_lines(app: &App, width: usize) -> Vec<(Text, Hit)> {
    let mut lines = Vec::from_iter(app.job_line(width).map(|line| (line, Hit::Action(Action::Log))));
    let failure = app.scene.live.failure().map(phrases::error);
    for message in app.message.iter().chain(&failure) {
        lines.extend(message.wrap(width, 2).take(3).map(|line| (line, Hit::Nothing)));
    }
    lines.extend(app.shown_finding().into_iter().flat_map(|finding| finding_lines(app, finding, width)));
    lines
}

fn finding_lines(app: &App, finding: &Finding, width: usize) -> [(Text, Hit); 2] {
    let scene = &app.scene;
    let place = finding.at.as_ref().map(|at| scene.hint(Action::Open, "").then(scene.place("", Some(at))));
    let all = scene.hint(Action::Findings, &count(scene.findings().len(), "finding"));
    let (first, hit) = match phrases::fix(finding) {
        Some(fix) => (scene.hint(Action::Fix, "").then(fix), Action::Fix),
        None if scene.is_fixing() => (Text::dim("looking for a fix…"), Action::Findings),
        None if finding.out_of_budget => (Text::dim("no fix found within the budget"), Action::Findings),
        None => (Text::default(), Action::Findings),
    };
    let mut actions = first;
    for part in [all].into_iter().chain(place) {
        if actions.width() + part.width() + 5 <= width {
            actions = Text::join([actions, part], "   ");
        }
    }
    [
        (phrases::headline(finding), Hit::Action(Action::Findings)),
        (Text::plain("  ").then(actions), Hit::Action(hit)),
    ]
}

fn draw_footer(canvas: &mut Canvas, area: Rect, app: &App) {
    let keymap = &app.scene.keymap;
    canvas.tint(area, Role::Bar);
    if let Some(popup) = app.popups.last() {
        return draw_hints(canvas, area, &popup.hints(), keymap);
    }
    let last = match app.typing {
        Some(_) => [(Action::Accept, "keep"), (Action::Back, "clear")],
        None => [(Action::Help, ""), (Action::Quit, "")],
    };
    let needed =
        last.iter().map(|hint| hint_text(*hint, keymap).width() as u16 + 2).sum::<u16>().min(area.width);
    let left = Rect { width: area.width - needed, ..area };
    draw_hints(canvas, Rect { x: left.width, width: needed, ..area }, &last, keymap);
    match &app.typing {
        Some(field) => {
            canvas.line(left, 0, Text::of(Role::Key, " /"));
            field.draw(canvas, Rect { x: 3, width: left.width.saturating_sub(3), ..left });
        }
        None => draw_hints(canvas, left, &app.hints(), keymap),
    }
}

/// Draws as many hints as fit. One without a word of its own takes the keymap's.
pub fn draw_hints(canvas: &mut Canvas, area: Rect, hints: &[Hint], keymap: &Keymap) {
    let mut x = area.x + 1;
    for hint in hints.iter().filter(|(action, _)| !keymap.binding(*action).keys.is_empty()) {
        let text = hint_text(*hint, keymap);
        if usize::from(x) + text.width() > usize::from(area.right()) {
            break;
        }
        let drawn = canvas.put(x, area.y, area.right() - x, &text);
        canvas.hit(drawn, Hit::Action(hint.0));
        x = drawn.right() + 2;
    }
}

fn hint_text((action, word): Hint, keymap: &Keymap) -> Text {
    let word = if word.is_empty() { keymap.binding(action).label } else { word };
    Text::of(Role::Key, keymap.key(action)).and(Role::Text, format!(" {word}"))
}
