//! Taking over the terminal, and giving it back whichever way the program ends.

use std::io::{self, BufWriter, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::{Print, ResetColor};
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, terminal};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;

// Buttons and wheel only. Crossterm's own command also reports every movement, which would wake
// the program while it is idle.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";

/// Global because the panic hook and the signal thread need it.
static HELD: AtomicBool = AtomicBool::new(false);

pub fn is_held() -> bool {
    HELD.load(Ordering::SeqCst)
}

/// Gives the terminal back, if it is held. Errors mean that it is gone.
pub fn release() {
    if HELD.swap(false, Ordering::SeqCst) {
        let mouse = Print(MOUSE_OFF);
        let _ = execute!(
            io::stdout(),
            mouse,
            DisableBracketedPaste,
            ResetColor,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

pub struct Terminal {
    inner: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    mouse: bool,
}

impl Terminal {
    pub fn open(mouse: bool) -> io::Result<Self> {
        // The theme decides about colour, NO_COLOR included.
        crossterm::style::force_color_output(true);
        let output = BufWriter::with_capacity(1 << 16, io::stdout());
        let mut terminal = Self { inner: ratatui::Terminal::new(CrosstermBackend::new(output))?, mouse };
        terminal.hold()?;
        Ok(terminal)
    }

    /// Takes the terminal, and clears it.
    pub fn hold(&mut self) -> io::Result<()> {
        // A shell resets the modes when the program is stopped from outside.
        terminal::disable_raw_mode()?;
        terminal::enable_raw_mode()?;
        if !HELD.swap(true, Ordering::SeqCst) {
            let mouse = Print(if self.mouse { MOUSE_ON } else { "" });
            execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, mouse)?;
        }
        self.clear()
    }

    /// Makes the next frame a complete one.
    pub fn clear(&mut self) -> io::Result<()> {
        if is_held() {
            execute!(io::stdout(), Clear(ClearType::All))?;
        }
        self.inner.swap_buffers();
        Ok(())
    }

    pub fn draw(&mut self, view: impl FnOnce(&mut Frame)) -> io::Result<()> {
        if is_held() { self.inner.draw(view).map(drop) } else { Ok(()) }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.inner.show_cursor();
        release();
    }
}
