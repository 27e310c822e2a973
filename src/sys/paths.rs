//! The user's directories, and paths in the spelling that CMake gives them.

use std::ffi::{CStr, CString};
use std::path::{Component, Path, PathBuf};

use etcetera::BaseStrategy;

/// Where cmtune keeps what it remembers for speed. It need not exist yet.
pub fn user_cache_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("cmtune"))
}

/// Where the user's settings, themes and presets are. It need not exist.
pub fn user_config_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("cmtune"))
}

/// The working directory as the shell spells it, symbolic links included.
pub fn working_dir() -> PathBuf {
    let spelled = std::env::var_os("PWD").map(PathBuf::from);
    spelled
        .filter(|path| path.is_absolute() && super::same_file(path, Path::new(".")))
        .unwrap_or_else(|| std::env::current_dir().unwrap_or_else(|_| "/".into()))
}

/// Makes a path absolute without resolving symbolic links, as CMake does with `-S` and `-B`.
pub fn absolute(path: &Path) -> PathBuf {
    if path.is_absolute() { normalize(path) } else { normalize(&working_dir().join(path)) }
}

/// Removes `.`, `..` and extra slashes from an absolute path, without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// The home directory of the user with this name.
pub fn home_of(user: &[u8]) -> Option<Vec<u8>> {
    let user = CString::new(user).ok()?;
    let mut strings = vec![0; 16 * 1024];
    let mut record = std::mem::MaybeUninit::<libc::passwd>::uninit();
    let mut found = std::ptr::null_mut();
    // SAFETY: every pointer is valid for the call. `found` is null or points to `record`, whose
    // strings are terminated and lie in `strings`.
    unsafe {
        libc::getpwnam_r(user.as_ptr(), record.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &mut found);
        Some(CStr::from_ptr(found.as_ref()?.pw_dir).to_bytes().to_vec())
    }
}

/// Resolves the symbolic links in an absolute path whose end need not exist.
pub fn resolve_links(path: &Path) -> PathBuf {
    let resolve = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    normalize(&path.ancestors().find_map(resolve).unwrap_or_else(|| path.into()))
}

/// Elsewhere file names usually match in any letter case, which only the system can judge.
pub const NAMES_MATCH_EXACTLY: bool = cfg!(target_os = "linux");
