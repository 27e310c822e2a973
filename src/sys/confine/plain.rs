//! Runs a job without confinement, where the user has allowed that.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use super::job::{Exit, Job, Output, Streams};
use crate::model::Cancel;

impl Job {
    pub fn run_unconfined(&self, cancel: &Cancel) -> io::Result<Output> {
        let (mut streams, descriptors) = Streams::connect(self, cancel)?;
        let mut running: Vec<(usize, Child)> = Vec::new();
        for (index, (words, [stdin, stdout, stderr])) in self.commands.iter().zip(descriptors).enumerate() {
            let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
            let mut command = Command::new(program);
            command.args(arguments).current_dir(&self.directory).env_clear().envs(&self.environment);
            match command.stdin(stdin).stdout(stdout).stderr(stderr).process_group(0).spawn() {
                Ok(child) => running.push((index, child)),
                Err(error) => streams.output.exits[index] = error.into(),
            }
        }
        while !streams.must_stop() {
            if !streams.are_closed() {
                streams.wait(&[]);
                continue;
            }
            running.retain_mut(|(index, child)| {
                let status = child.try_wait().ok().flatten();
                status.inspect(|status| streams.output.exits[*index] = Exit::from(*status)).is_none()
            });
            if running.is_empty() {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        for (_, mut child) in running {
            // SAFETY: the group is that of a child which has not been reaped.
            unsafe { libc::kill(-(child.id() as i32), libc::SIGKILL) };
            child.wait()?;
        }
        Ok(streams.output)
    }
}
