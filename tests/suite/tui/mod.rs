//! The terminal interface, driven through a pseudo-terminal against real CMake.

mod driver;
mod editing;
mod graph;
mod look;
mod presets;
mod running;
mod screenshots;
mod svg;
mod terminal;

use std::time::Duration;

use portable_pty::{CommandBuilder, PtySize};

use self::driver::{Driver, Output};
use crate::support::*;

const ENTER: &str = "\r";
const DOWN: &str = "\x1b[B";
const RIGHT: &str = "\x1b[C";
const LEFT: &str = "\x1b[D";
const CTRL_C: &str = "\x03";
const CTRL_U: &str = "\x15";

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Options of every kind, with no compiler to detect.
const OPTIONS: &str = r#"
    cmake_minimum_required(VERSION 3.20)
    project(shop NONE)
    option(SHOP_CART "Keeps a cart" ON)
    option(SHOP_CHECKOUT "Takes payments" ON)
    option(SHOP_BROKEN "Cannot be configured" OFF)
    option(SHOP_SECRET "For experts" OFF)
    mark_as_advanced(SHOP_SECRET)
    set(SHOP_GREETING "hello" CACHE STRING "Shown to visitors")
    set(SHOP_DATA "" CACHE PATH "Where the catalogue lies")
    set(SHOP_SIZE "small" CACHE STRING "How much it holds")
    set_property(CACHE SHOP_SIZE PROPERTY STRINGS small medium large)
    set(SHOP_CARDS "all" CACHE STRING "Semicolon-separated list of cards, or all")
    if(SHOP_CHECKOUT)
      set(SHOP_CART ON CACHE BOOL "Keeps a cart" FORCE)
      add_custom_target(checkout)
    endif()
    if(SHOP_CARDS STREQUAL "all")
      set(SHOP_CARDS Red Green Blue)
    endif()
    foreach(card IN LISTS SHOP_CARDS)
      add_custom_target(card-${card})
    endforeach()
    if(SHOP_BROKEN)
      message(FATAL_ERROR "The shop is broken")
    endif()
    message(STATUS "${SHOP_CART} ${SHOP_SECRET} ${SHOP_GREETING} ${SHOP_DATA} ${SHOP_SIZE}")
"#;

fn configured(fixture: &str) -> Project {
    let project = Project::new(fixture);
    project.configure(&[]).ok();
    project
}

/// The command for a pseudo-terminal, with the project's environment.
fn command(project: &Project, program: &str) -> CommandBuilder {
    let mut command = CommandBuilder::new(program);
    for (name, value) in project.environment() {
        match value {
            Some(value) => command.env(name, value.to_path()),
            None => command.env_remove(name),
        }
    }
    command.env_remove("VISUAL");
    command.env("COLORTERM", "truecolor");
    command.env("PWD", &project.root);
    command.cwd(&project.root);
    command
}

fn cmtune(project: &Project, args: &[&str]) -> CommandBuilder {
    let mut command = command(project, CMTUNE);
    command.args(["-S", "src", "-B", "build"].iter().chain(args));
    command
}

struct Ui(Driver);

impl Ui {
    /// At 80x24, with the first answer on screen.
    fn open(project: &Project, args: &[&str]) -> Self {
        Self::start(cmtune(project, args), 80, 24)
    }

    fn start(command: CommandBuilder, columns: u16, rows: u16) -> Self {
        let mut ui = Self(Driver::start(command, columns, rows));
        ui.answered();
        ui
    }

    fn keys(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys);
        self
    }

    /// Escape, spelled so that the next key cannot be taken for part of it.
    fn escape(&mut self) -> &mut Self {
        self.keys("\x1b[27u")
    }

    /// Moves to the best match of a search.
    fn find(&mut self, words: &str) -> &mut Self {
        self.keys(&format!("/{words}{ENTER}"))
    }

    #[track_caller]
    fn until(&mut self, what: &str, condition: impl FnMut(&Output) -> bool) -> &mut Self {
        let held = self.0.wait(PATIENCE, condition);
        let screen = self.0.output().text();
        assert!(held, "waited for {what}, but the screen shows\n{screen}");
        self
    }

    /// Waits for a line that has the parts of `pattern`, which `…` separates, in their order.
    #[track_caller]
    fn shows(&mut self, pattern: &str) -> &mut Self {
        self.until(&format!("`{pattern}`"), |output| locate(output, pattern).is_some())
    }

    #[track_caller]
    fn lacks(&mut self, pattern: &str) -> &mut Self {
        self.until(&format!("`{pattern}` to go"), |output| locate(output, pattern).is_none())
    }

    #[track_caller]
    fn answered(&mut self) -> &mut Self {
        self.until("an answer", |output| {
            ["predicted", "confirmed", "partial"]
                .iter()
                .any(|word| locate(output, &format!("cmtune…{word}")).is_some())
        })
    }

    #[track_caller]
    fn click(&mut self, text: &str) -> &mut Self {
        let mut place = None;
        self.until(text, |output| {
            place = locate(output, text);
            place.is_some()
        });
        let (column, row) = place.map(|(column, row)| (column + 1, row + 1)).unwrap();
        self.keys(&format!("\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m"))
    }

    fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        let mut output = self.0.output();
        // The model of the terminal cannot be as small as a real one.
        output
            .terminal
            .screen_mut()
            .set_size(rows.max(2).try_into().unwrap(), cols.max(2).try_into().unwrap());
        self.0.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        drop(output);
        self
    }

    fn signal(&mut self, signal: i32) -> &mut Self {
        // SAFETY: the call takes no pointers, and the process is this test's own child.
        assert_eq!(unsafe { libc::kill(self.0.child.process_id().unwrap() as i32, signal) }, 0);
        self
    }

    /// Waits for the end, and checks that the terminal is as it was found.
    #[track_caller]
    fn ends(&mut self) -> portable_pty::ExitStatus {
        self.until("the end", |output| output.ended);
        let status = self.0.child.wait().unwrap();
        self.assert_restored();
        status
    }

    #[track_caller]
    fn exits(&mut self, code: u32) -> &mut Self {
        assert_eq!(self.ends().exit_code(), code, "{}", self.0.output().text());
        self
    }

    #[track_caller]
    fn assert_restored(&self) {
        let screen = self.0.output().terminal.screen().clone();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        let flags = self.0.master.get_termios().unwrap().local_flags.bits();
        assert_eq!(flags & (libc::ECHO | libc::ICANON), libc::ECHO | libc::ICANON);
    }
}

/// The column and row at which the pattern starts.
fn locate(output: &Output, pattern: &str) -> Option<(usize, usize)> {
    output.lines().iter().enumerate().find_map(|(row, line)| {
        pattern.split('…').try_fold(&line[..], |rest, part| Some(rest.split_once(part)?.1))?;
        Some((line[..line.find(pattern.split('…').next()?)?].chars().count(), row))
    })
}
