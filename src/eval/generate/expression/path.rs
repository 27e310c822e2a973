//! `$<PATH:...>` and `$<PATH_EQUAL:...>`.

use super::{Generator, Text, not_modelled, truth};
use crate::eval::lexical;

impl<'a> Generator<'_, 'a> {
    pub(super) fn path_expression(&mut self, name: &[u8], values: &[&'a [u8]]) -> Text<'a> {
        if name == b"PATH_EQUAL" {
            return truth(lexical::same(values[0], values[1]));
        }
        let (operation, flag, operands) = match values {
            [operation, b"LAST_ONLY" | b"NORMALIZE", rest @ ..] if !rest.is_empty() => {
                (*operation, true, rest)
            }
            _ => (values[0], false, &values[1..]),
        };
        let tidy = |path: &[u8]| if flag { lexical::normal(path) } else { path.to_vec() };
        match (operation, operands, operation.strip_prefix(b"HAS_")) {
            (b"IS_ABSOLUTE", [path], _) => return truth(path.starts_with(b"/")),
            (b"IS_RELATIVE", [path], _) => return truth(!path.starts_with(b"/")),
            (b"IS_PREFIX", [prefix, path], _) if !prefix.is_empty() => {
                return truth(lexical::is_prefix(&tidy(prefix), &tidy(path), false));
            }
            (_, [path], Some(part)) if let Some(found) = lexical::part(path, part, false) => {
                return truth(!found.is_empty());
            }
            _ => {}
        }
        let convert = |path: &[u8]| {
            Some(match (operation, &operands[1..]) {
                (b"CMAKE_PATH" | b"NATIVE_PATH", []) => tidy(path),
                (b"NORMAL_PATH", []) => lexical::normal(path),
                (b"APPEND", more) => {
                    more.iter().fold(path.to_vec(), |path, name| lexical::append(&path, name))
                }
                (b"REMOVE_FILENAME", []) => lexical::remove_file_name(path).to_vec(),
                (b"REPLACE_FILENAME", [name]) => lexical::replace_file_name(path, name),
                (b"REMOVE_EXTENSION", []) => lexical::replace_extension(path, b"", flag),
                (b"REPLACE_EXTENSION", [extension]) => lexical::replace_extension(path, extension, flag),
                (b"RELATIVE_PATH", [base]) => lexical::relative(path, base),
                (b"ABSOLUTE_PATH", [base]) => tidy(&lexical::append(base, path)),
                (_, []) => lexical::part(path, operation.strip_prefix(b"GET_")?, flag)?.to_vec(),
                _ => return None,
            })
        };
        // Before 3.27 the operand is one path rather than a list of them.
        let paths = if self.m.version.at_least(3, 27) { self.items(operands[0]) } else { vec![operands[0]] };
        let known = convert(b"").is_some() && (operation != b"NATIVE_PATH" || self.m.version.at_least(4, 0));
        match paths.into_iter().map(convert).collect::<Option<Vec<_>>>() {
            Some(paths) if known => self.joined(&paths, b";"),
            _ => not_modelled(&[b"PATH:", operation].concat()),
        }
    }
}
