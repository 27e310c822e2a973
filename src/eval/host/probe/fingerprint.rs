//! The state of each path that a probe looked at, to tell later whether its answer still holds.

use std::hash::BuildHasher;
use std::time::SystemTime;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::relocate::relocate;
use crate::eval::host::disk::digest;
use crate::eval::host::{FileKind, Files};
use crate::eval::path::is_within;
use crate::model::Value;
use crate::sys::confine::Access;

/// A file of the build directory up to this size goes by its content, since each configure writes it anew.
const COMPARED_SIZE: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact(pub Value, pub Access, pub u64);

pub enum Validity {
    Holds,
    Differs,
    /// It holds of a guess, with this token.
    Unknown(u32),
}

impl Validity {
    pub fn of(facts: &[Fact], files: &mut Files, build_dir: &[u8]) -> Self {
        let mut verdict = Validity::Holds;
        for Fact(path, access, was) in facts {
            if state(files, path, *access, build_dir, &mut None) != *was {
                return Validity::Differs;
            }
            let is_listed = *access == Access::Content
                && files.has_unknowns()
                && files.kind(path) == Some(FileKind::Directory);
            if let Some(token) =
                if is_listed { files.unknown_name_in(path, |_| true) } else { files.unknown(path) }
            {
                verdict = Validity::Unknown(token);
            }
        }
        verdict
    }
}

/// A digest of what that access shows of a path. `newest` is raised to the last change of a file on disk.
pub fn state(
    files: &mut Files,
    path: &[u8],
    access: Access,
    build_dir: &[u8],
    newest: &mut Option<SystemTime>,
) -> u64 {
    let portable = |bytes: &[u8]| digest(&relocate(bytes, build_dir, b"\0"));
    let link = files.link_target(path).map(|target| portable(&target));
    let kind = files.kind(path);
    let detail = match (kind, access) {
        (None, _) | (_, Access::Name) | (Some(FileKind::Directory), Access::Status) => 0,
        (Some(FileKind::Directory), Access::Content) => FxBuildHasher.hash_one(files.list(path)),
        (Some(FileKind::File), _) => {
            let in_build =
                is_within(path, build_dir) && files.size(path).is_some_and(|size| size <= COMPARED_SIZE);
            match if in_build || is_kernel_file(path) { None } else { files.stamp(path) } {
                Some(stamp) => {
                    *newest = Some(stamp.time()).max(*newest);
                    FxBuildHasher.hash_one(stamp)
                }
                None => FxBuildHasher
                    .hash_one((files.read(path).map(|bytes| portable(&bytes)), files.is_executable(path))),
            }
        }
    };
    FxBuildHasher.hash_one((link, kind.map(|kind| kind as u8), detail))
}

pub fn is_kernel_file(path: &[u8]) -> bool {
    is_within(path, b"/proc") || is_within(path, b"/sys")
}
