//! The terminal interface: state (`app`, `scene`), actions (`keymap`, `command`) and pure views.

mod app;
mod command;
mod editing;
mod editor;
mod events;
mod key;
mod keymap;
mod phrases;
mod popups;
mod scene;
mod settings;
mod tabs;
mod terminal;
mod theme;
mod view;
mod widgets;

use std::io::{self, IsTerminal};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};

use self::app::{App, Outside};
use self::events::{Event, Events};
use self::settings::Settings;
use self::terminal::Terminal;
use self::widgets::{Canvas, Hits, Text};
use crate::cli::{ProjectArgs, Status, output};
use crate::sys;

/// The output of a running job is drawn at most this often. Keys and answers are drawn at once.
const JOB_FRAME: Duration = Duration::from_millis(40);

const PANICKED: &str = "cmtune stopped on an internal fault";

#[derive(clap::Args)]
#[command(next_help_heading = "Terminal interface")]
pub struct Args {
    /// dark, light, high-contrast, terminal, mono, or one of your own
    #[arg(long, value_name = "NAME")]
    theme: Option<String>,
    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,
    /// Leave the mouse to the terminal
    #[arg(long)]
    no_mouse: bool,
    /// Do not evaluate the option under the cursor ahead of a key
    #[arg(long)]
    no_what_if: bool,
}

enum End {
    Status(Status),
    Signal(i32),
}

pub fn run(project: ProjectArgs, args: Args) -> anyhow::Result<Status> {
    ensure!(
        io::stdin().is_terminal() && output::is_capable(&io::stdout()),
        "the interface needs a terminal. In a script, use `cmtune list` to see the options, \
         `cmtune check` to validate edits and `cmtune apply` to configure; `cmtune --help` has the rest"
    );
    let settings = Settings::load(&args)?;
    let events = Events::start()?;
    let mouse = settings.mouse;
    let mut app = App::new(&project, settings, Arc::new(events.waker()))?;
    let end = Terminal::open(mouse).map_err(Into::into).and_then(|mut terminal| {
        events.read_input();
        std::panic::catch_unwind(AssertUnwindSafe(|| serve(&mut app, &mut terminal, &events)))
            .unwrap_or_else(|_| bail!(PANICKED))
    });
    app.finish(matches!(end, Ok(End::Status(_))));
    match end? {
        End::Status(status) => Ok(status),
        End::Signal(signal) => {
            signal_hook::low_level::emulate_default_handler(signal)?;
            Ok(Status::Failed)
        }
    }
}

fn serve(app: &mut App, terminal: &mut Terminal, events: &Events) -> anyhow::Result<End> {
    loop {
        let mut hits = draw(app, terminal)?;
        let drawn = Instant::now();
        let mut event = events.next(app.is_running().then_some(Duration::from_millis(500)));
        if matches!(event, Some(Event::Wake)) && app.is_running() {
            event = events.next(Some(JOB_FRAME.saturating_sub(drawn.elapsed())));
        }
        match event {
            Some(Event::Input(batch, _reading_resumes)) => {
                for (index, input) in batch.into_iter().enumerate() {
                    // The input before a click may have moved what lies under it.
                    if index > 0 && input.as_mouse_event().is_some_and(|mouse| mouse.kind.is_down()) {
                        hits = draw(app, terminal)?;
                    }
                    // It may be back at its old size by now, with some of its text lost on the way.
                    if input.is_resize() {
                        terminal.clear()?;
                    }
                    app.input(input, &hits);
                    if let Some(end) = go_outside(app, terminal)? {
                        return Ok(end);
                    }
                }
            }
            Some(Event::Suspend) => suspend(),
            Some(Event::Resume) => terminal.hold()?,
            Some(Event::Terminate(signal)) => return Ok(End::Signal(signal)),
            Some(Event::Panicked) => {
                bail!(PANICKED)
            }
            Some(Event::Wake) | None => {}
        }
        events.rearm();
        app.poll();
        if let Some(end) = go_outside(app, terminal)? {
            return Ok(end);
        }
    }
}

fn draw(app: &mut App, terminal: &mut Terminal) -> io::Result<Hits> {
    app.prepare();
    let mut hits = Hits::default();
    terminal.draw(|frame| {
        let mut canvas = Canvas::new(frame.buffer_mut(), &app.settings.theme);
        view::draw(&mut canvas, app);
        if app.settings.ascii {
            canvas.restrict_to_ascii();
        }
        let caret = canvas.caret;
        hits = canvas.hits;
        if let Some(caret) = caret {
            frame.set_cursor_position(caret);
        }
    })?;
    Ok(hits)
}

/// Does what the application cannot do without the terminal.
fn go_outside(app: &mut App, terminal: &mut Terminal) -> io::Result<Option<End>> {
    match app.outside.take() {
        Some(Outside::Exit(status)) => return Ok(Some(End::Status(status))),
        Some(Outside::Suspend) if sys::has_job_control() => suspend(),
        Some(Outside::Suspend) => app.message = Some(Text::plain("There is no shell here to suspend to.")),
        Some(Outside::Redraw) => terminal.hold()?,
        Some(Outside::Edit(at)) => {
            terminal::release();
            let result = editor::open(&at);
            terminal.hold()?;
            app.edited(result);
        }
        None => {}
    }
    Ok(None)
}

/// The terminal is taken again when the signal to continue arrives.
fn suspend() {
    terminal::release();
    sys::suspend_own_group();
}
