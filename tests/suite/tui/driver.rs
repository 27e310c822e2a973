//! A program in a pseudo-terminal, and the screen that it draws. The benchmark uses it too.

use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

pub struct Driver {
    pub master: Box<dyn MasterPty + Send>,
    pub child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    shared: Arc<(Mutex<Output>, Condvar)>,
}

pub struct Output {
    pub terminal: vt100::Parser,
    /// Every byte written so far.
    pub raw: Vec<u8>,
    pub ended: bool,
}

impl Output {
    pub fn lines(&self) -> Vec<String> {
        let screen = self.terminal.screen();
        screen.rows(0, screen.size().1.get()).collect()
    }

    pub fn text(&self) -> String {
        self.lines().join("\n")
    }
}

impl Driver {
    pub fn start(mut command: CommandBuilder, columns: u16, rows: u16) -> Self {
        command.env("TERM", "xterm-256color");
        let pair = portable_pty::native_pty_system()
            .openpty(PtySize { rows, cols: columns, ..PtySize::default() })
            .unwrap();
        let terminal = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        let shared =
            Arc::new((Mutex::new(Output { terminal, raw: Vec::new(), ended: false }), Condvar::new()));
        let (mut reader, for_reader) = (pair.master.try_clone_reader().unwrap(), Arc::clone(&shared));
        let child = pair.slave.spawn_command(command).unwrap();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            loop {
                let length = reader.read(&mut buffer).unwrap_or(0);
                let Ok(mut output) = for_reader.0.lock() else { return };
                output.terminal.process(&buffer[..length]);
                output.raw.extend(&buffer[..length]);
                output.ended = length == 0;
                for_reader.1.notify_all();
                if output.ended {
                    return;
                }
            }
        });
        Self { keyboard: pair.master.take_writer().unwrap(), master: pair.master, child, shared }
    }

    pub fn send(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub fn output(&self) -> MutexGuard<'_, Output> {
        self.shared.0.lock().unwrap()
    }

    /// Whether the condition came to hold before the program ended or the time ran out.
    pub fn wait(&self, limit: Duration, mut condition: impl FnMut(&Output) -> bool) -> bool {
        let (deadline, mut output) = (Instant::now() + limit, self.output());
        while !condition(&output) {
            let left = deadline.saturating_duration_since(Instant::now());
            if output.ended || left.is_zero() {
                return false;
            }
            output = self.shared.1.wait_timeout(output, left).unwrap().0;
        }
        true
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
