//! Asks the host for a probe, and turns its doubts into unknowns.

use std::sync::Arc;

use bstr::ByteSlice;

use crate::eval::flow::Flow;
use crate::eval::host::{Doubt, FileKind, Kind, Question, Reply};
use crate::eval::machine::Machine;
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::Value;

/// What a probe counts for among an evaluation's steps, so that an endless loop of them ends too.
const STEPS_TO_RECALL: usize = 2000;
const STEPS_TO_RUN: usize = 40_000;
const SOURCE_KEYWORDS: [&str; 5] =
    ["URL", "GIT_REPOSITORY", "SVN_REPOSITORY", "HG_REPOSITORY", "CVS_REPOSITORY"];

/// The answer or a guess at it, in which case the running command's flow is unknown.
/// `name` is what the user is told has not answered.
pub fn ask(m: &mut Machine<'_>, name: &str, question: Question) -> Option<Arc<Reply>> {
    let probed = m.world.probe(&question, m.place.file);
    m.toil(if probed.was_run { STEPS_TO_RUN } else { STEPS_TO_RECALL });
    match probed.doubt {
        None => {}
        Some(Doubt::Pending) => {
            m.pending(format!("{name} has not answered yet"));
            return probed.reply;
        }
        Some(Doubt::Inherited(token)) => m.absorb(Flow::from_token(token)),
        Some(Doubt::Refused(reason)) => match wanted_url(m, &question).filter(|_| reason.contains("network"))
        {
            Some(url) => will_download(m, url),
            None => drop(m.unknown(format!("{name} {reason}"))),
        },
    }
    let flow = m.lasting_flow();
    if flow.is_unknown() {
        probed.changed.iter().for_each(|path| m.world.mark_unknown(path, flow.doubt().token()));
        if question.kind == Kind::Process && m.flow.is_unknown() {
            doubt_writes(m, &question, flow.doubt().token());
        }
    } else if probed.reply.as_ref().is_some_and(|reply| reply.files_vary) {
        let known = m.flow;
        let token = m.unknown(format!("{name} writes something else each time")).token();
        probed.changed.iter().for_each(|path| m.world.mark_unknown(path, token));
        m.flow = known;
    }
    probed.reply
}

pub fn will_download(m: &mut Machine<'_>, url: Val<'_>) {
    m.note_download(&url);
    m.give_up(format!("will download {url}"));
}

/// The real run may write what this one did not: any path that it names, and new files where it works.
fn doubt_writes(m: &mut Machine<'_>, question: &Question, token: u32) {
    let words = question.commands.iter().flat_map(|words| words.iter().skip(1));
    let parts = words.flat_map(|word| word.split(|byte| b" \t\n=<>;'\"".contains(byte)));
    for part in parts.filter(|part| !part.is_empty() && *part != b"/") {
        let path = path::collapse(&question.directory, part);
        match m.world.kind(&path) {
            Some(FileKind::Directory) => m.world.mark_absences_unknown(&path, token),
            Some(FileKind::File) if !m.world.is_writable(&path) || m.world.is_executable(&path) => {}
            _ => m.world.mark_unknown(&path, token),
        }
    }
    for directory in [&question.directory, &Value::from(m.request.build_dir.as_path())] {
        m.world.mark_absences_unknown(directory, token);
    }
}

/// What a probe that tried the network was after: an address among its words, or FetchContent's.
fn wanted_url<'a>(m: &mut Machine<'a>, question: &Question) -> Option<Val<'a>> {
    if let Some(word) =
        question.commands.iter().flatten().find(|word| word.contains_str("://") && !word.contains(&b' '))
    {
        return Some(m.arena.text(word));
    }
    let [function, details] = ["CMAKE_CURRENT_FUNCTION", "ARG_UNPARSED_ARGUMENTS"].map(|name| m.symbol(name));
    m.peek(function).filter(|name| name.starts_with(b"__FetchContent"))?;
    m.arena.items(m.peek(details)?).skip_while(|word| !SOURCE_KEYWORDS.iter().any(|it| word.is(it))).nth(1)
}
