//! Which generator expressions exist in which CMake, and how many parameters each takes.

use bstr::ByteSlice;

use crate::model::Version;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    Exactly(usize),
    /// The last parameter takes the rest of the text, commas included.
    Rest(usize),
    AtLeast(usize),
    AtMost(usize),
}

/// The part of the evaluator that implements an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// Its content is never evaluated.
    Dropped,
    /// It stands for its content.
    Kept,
    Text,
    List,
    Path,
    Platform,
    Link,
    Target,
    Artifact,
    Unmodelled,
}

pub fn signature(name: &[u8], version: Version) -> Option<(Family, Arity)> {
    use Arity::*;
    use Family::*;
    let always = (0, 0);
    let (family, arity, (major, minor)) = match name {
        b"0" | b"INSTALL_INTERFACE" => (Dropped, Rest(1), always),
        b"1" | b"BUILD_INTERFACE" | b"TARGET_NAME" => (Kept, Rest(1), always),
        b"BUILD_LOCAL_INTERFACE" => (Kept, Rest(1), (3, 26)),

        b"AND" | b"OR" => (Text, AtLeast(1), always),
        b"NOT" | b"BOOL" | b"SHELL_PATH" => (Text, Exactly(1), always),
        b"IF" => (Text, Exactly(3), always),
        b"STREQUAL"
        | b"EQUAL"
        | b"VERSION_EQUAL"
        | b"VERSION_LESS"
        | b"VERSION_LESS_EQUAL"
        | b"VERSION_GREATER"
        | b"VERSION_GREATER_EQUAL" => (Text, Exactly(2), always),
        b"STRLESS" | b"STRLESS_EQUAL" | b"STRGREATER" | b"STRGREATER_EQUAL" => (Text, Exactly(2), (4, 3)),
        b"LOWER_CASE" | b"UPPER_CASE" | b"MAKE_C_IDENTIFIER" => (Text, Rest(1), always),
        b"ANGLE-R" | b"COMMA" | b"SEMICOLON" | b"INSTALL_PREFIX" => (Text, AtLeast(0), always),
        b"QUOTE" => (Text, AtLeast(0), (3, 30)),

        b"IN_LIST" => (List, Exactly(2), always),
        b"JOIN" => (List, Rest(2), always),
        b"REMOVE_DUPLICATES" => (List, Exactly(1), always),
        b"FILTER" => (List, Exactly(3), always),
        b"LIST" => (List, AtLeast(2), (3, 27)),
        b"PATH" => (Path, AtLeast(2), (3, 24)),
        b"PATH_EQUAL" => (Path, Exactly(2), (3, 24)),

        b"CONFIG" | b"CONFIGURATION" | b"PLATFORM_ID" | b"COMPILE_LANGUAGE" | b"LINK_LANGUAGE" => {
            (Platform, AtLeast(0), always)
        }

        b"COMPILE_LANG_AND_ID" | b"LINK_LANG_AND_ID" => (Platform, AtLeast(2), always),
        b"COMPILE_FEATURES" => (Platform, AtLeast(1), always),

        b"LINK_ONLY" => (Link, Exactly(1), always),
        b"COMPILE_ONLY" => (Link, Exactly(1), (3, 27)),
        b"LINK_LIBRARY" | b"LINK_GROUP" => (Link, AtLeast(1), (3, 24)),
        b"HOST_LINK" | b"DEVICE_LINK" => (Link, AtLeast(0), always),

        b"TARGET_EXISTS" | b"TARGET_NAME_IF_EXISTS" | b"TARGET_POLICY" => (Target, Exactly(1), always),
        b"TARGET_PROPERTY" => (Target, AtLeast(1), always),
        b"TARGET_OBJECTS" => (Target, if version.at_least(4, 0) { AtLeast(1) } else { Exactly(1) }, always),
        b"GENEX_EVAL" => (Target, Rest(1), always),
        b"TARGET_GENEX_EVAL" => (Target, Rest(2), always),
        b"TARGET_RUNTIME_DLLS" => (Target, Exactly(1), (3, 21)),
        b"TARGET_RUNTIME_DLL_DIRS" => (Target, Exactly(1), (3, 27)),
        b"TARGET_INTERMEDIATE_DIR" => (Target, Exactly(1), (4, 2)),

        b"TARGET_BUNDLE_DIR" | b"TARGET_BUNDLE_CONTENT_DIR" => (Unmodelled, Exactly(1), always),
        b"TARGET_BUNDLE_DIR_NAME" => (Unmodelled, Exactly(1), (3, 24)),
        b"STRING" | b"SOURCE_EXISTS" | b"SOURCE_PROPERTY" | b"FILE_SET_EXISTS" | b"FILE_SET_PROPERTY" => {
            (Unmodelled, AtLeast(0), (4, 3))
        }
        _ => match (artifact_parts(name), compiler_parts(name)) {
            (Some((b"" | b"LINKER_" | b"SONAME_" | b"PDB_", b"_BASE_NAME")), _) if version.at_least(4, 2) => {
                (Artifact, AtLeast(1), always)
            }
            (Some((b"" | b"LINKER_" | b"SONAME_" | b"PDB_", _)), _) => (Artifact, Exactly(1), always),
            (Some(_), _) => (Artifact, Exactly(1), (3, 27)),
            (_, Some((language, fact))) => {
                let (arity, since) = match fact {
                    b"ID" => (AtLeast(0), always),
                    b"VERSION" => (AtMost(1), always),
                    b"FRONTEND_VARIANT" => (AtLeast(0), (3, 30)),
                    b"LINKER_ID" | b"LINKER_FRONTEND_VARIANT" => (AtLeast(0), (4, 2)),
                    _ => return None,
                };
                (Platform, arity, since.max(if language == b"HIP" { (3, 21) } else { always }))
            }
            _ => return None,
        },
    };
    version.at_least(major, minor).then_some((family, arity))
}

/// Splits `TARGET_LINKER_FILE_DIR` into which file, `LINKER_`, and which part of its path, `_DIR`.
pub fn artifact_parts(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let (file, part) = name.strip_prefix(b"TARGET_")?.split_once_str("FILE")?;
    let exists = match file {
        b"" | b"IMPORT_" | b"LINKER_" | b"LINKER_LIBRARY_" | b"LINKER_IMPORT_" => {
            matches!(part, b"" | b"_NAME" | b"_DIR" | b"_BASE_NAME" | b"_PREFIX" | b"_SUFFIX")
        }
        b"SONAME_" | b"SONAME_IMPORT_" => matches!(part, b"" | b"_NAME" | b"_DIR"),
        b"PDB_" => matches!(part, b"" | b"_NAME" | b"_DIR" | b"_BASE_NAME"),
        _ => false,
    };
    exists.then_some((file, part))
}

/// Splits `CXX_COMPILER_ID` into the language and the fact.
pub fn compiler_parts(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_language =
        |word: &[u8]| matches!(word, b"C" | b"CXX" | b"OBJC" | b"OBJCXX" | b"CUDA" | b"Fortran" | b"HIP");
    name.split_once_str("_COMPILER_").filter(|(language, _)| is_language(language))
}
