//! Everything that wakes the interface, in one queue: keys, signals and finished work.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::terminal;

pub enum Event {
    /// All input that was waiting. No more is read until the sender is dropped, so that an
    /// editor started by one of these keys has the terminal to itself.
    Input(Vec<crossterm::event::Event>, Sender<()>),
    /// Background work has something to show.
    Wake,
    Suspend,
    Resume,
    /// The program must end, because of this signal.
    Terminate(i32),
    Panicked,
}

pub struct Events {
    receiver: Receiver<Event>,
    sender: Sender<Event>,
    woken: Arc<AtomicBool>,
}

impl Events {
    pub fn start() -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let signals = Signals::new([SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGTSTP, SIGCONT])?;
        let for_signals = sender.clone();
        std::thread::spawn(move || forward_signals(signals, &for_signals));

        // A panic on any thread gives the terminal back first, so that its message can be read.
        let (report, for_panics) = (std::panic::take_hook(), sender.clone());
        std::panic::set_hook(Box::new(move |panic| {
            terminal::release();
            report(panic);
            let _ = for_panics.send(Event::Panicked);
        }));
        Ok(Self { receiver, sender, woken: Arc::default() })
    }

    pub fn read_input(&self) {
        let sender = self.sender.clone();
        std::thread::spawn(move || {
            let _ = forward_input(&sender);
            let _ = sender.send(Event::Terminate(SIGHUP));
        });
    }

    /// A function for other threads. However often it is called, one wake-up is queued at most.
    pub fn waker(&self) -> impl Fn() + Send + Sync + Clone + 'static {
        let (sender, woken) = (self.sender.clone(), Arc::clone(&self.woken));
        move || {
            if !woken.swap(true, Ordering::SeqCst) {
                let _ = sender.send(Event::Wake);
            }
        }
    }

    /// Lets the waker queue a wake-up again. Call it before looking at the background work.
    pub fn rearm(&self) {
        self.woken.store(false, Ordering::SeqCst);
    }

    /// Waits for an event; without a timeout, for as long as it takes.
    pub fn next(&self, timeout: Option<Duration>) -> Option<Event> {
        match timeout {
            Some(timeout) => self.receiver.recv_timeout(timeout).ok(),
            None => self.receiver.recv().ok(),
        }
    }
}

fn forward_input(sender: &Sender<Event>) -> io::Result<()> {
    loop {
        let mut batch = vec![crossterm::event::read()?];
        // With no time at all, this reader does not even look.
        while crossterm::event::poll(Duration::from_micros(100))? {
            batch.push(crossterm::event::read()?);
        }
        let (handled, wait) = mpsc::channel();
        sender.send(Event::Input(batch, handled)).map_err(|_| io::ErrorKind::BrokenPipe)?;
        let _ = wait.recv();
    }
}

fn forward_signals(mut signals: Signals, sender: &Sender<Event>) {
    for signal in &mut signals {
        let event = match signal {
            SIGTSTP if terminal::is_held() => Event::Suspend,
            SIGTSTP => {
                let _ = emulate_default_handler(SIGTSTP);
                continue;
            }
            SIGCONT => Event::Resume,
            // These were typed at the editor.
            SIGINT | SIGQUIT if !terminal::is_held() => continue,
            _ => Event::Terminate(signal),
        };
        let _ = sender.send(event);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    /// The test runs itself again in a pseudo-terminal, where it panics.
    #[test]
    fn a_panic_on_any_thread_gives_the_terminal_back_before_its_message() {
        if std::env::var_os("IN_PSEUDO_TERMINAL").is_some() {
            let events = Events::start().unwrap();
            std::mem::forget(terminal::Terminal::open(true).unwrap());
            std::thread::spawn(|| panic!("the worker's message"));
            return assert!(matches!(events.next(None), Some(Event::Panicked)));
        }
        let pair = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
        let mut command = portable_pty::CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "a_panic_on_any_thread"]);
        command.env("IN_PSEUDO_TERMINAL", "1");
        command.env("RUST_BACKTRACE", "0");
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let mut output = Vec::new();
        let _ = pair.master.try_clone_reader().unwrap().read_to_end(&mut output);
        assert!(child.wait().unwrap().success());
        let mut screen = vt100::Parser::default();
        screen.process(&output);
        assert!(
            !screen.screen().alternate_screen()
                && screen.screen().contents().contains("the worker's message")
        );
        let flags = pair.master.get_termios().unwrap().local_flags;
        assert!(flags.iter_names().any(|(name, _)| name == "ECHO"));
    }
}
