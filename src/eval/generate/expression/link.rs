//! Expressions that say how something is linked.

use bstr::ByteSlice;

use super::platform::is_word;
use super::{Generator, Role, Scope, Text, Usage};
use crate::eval::machine::fail;

impl<'a> Generator<'_, 'a> {
    pub(super) fn link_expression(&mut self, name: &[u8], values: &[&'a [u8]], scope: Scope<'a>) -> Text<'a> {
        match (name, scope.role) {
            (b"LINK_ONLY" | b"COMPILE_ONLY", Role::Free) if self.trail.open.is_empty() => {
                fail!("it may only be used for linking")
            }
            (b"LINK_ONLY" | b"COMPILE_ONLY", role) => {
                self.trail.by_usage = true;
                let compiling = matches!(role, Role::Links { usage: Usage::Compile, .. });
                // A target compiles with its own link-only libraries until CMP0131.
                let exempt = matches!(role, Role::Links { own: true, .. })
                    && scope.head.is_some_and(|head| !self.target(head).policies.is_new(131));
                let kept = if name == b"LINK_ONLY" { !compiling || exempt } else { compiling };
                Ok(if kept { values[0] } else { b"" })
            }
            (b"LINK_LIBRARY" | b"LINK_GROUP", Role::Links { .. })
                if scope.property != Some(self.names.INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE) =>
            {
                self.link_feature(name, values)
            }
            (b"HOST_LINK", Role::LinkOptions) => self.joined(values, b";"),
            (b"DEVICE_LINK", Role::LinkOptions) => Ok(b""),
            (b"HOST_LINK" | b"DEVICE_LINK", _) => fail!("it may only be used in link options"),
            _ => fail!("it may only be used among the libraries that a target links"),
        }
    }

    /// Puts the libraries between `<LINK_LIBRARY:feature>` and `</LINK_LIBRARY:feature>`, or the same for a group.
    fn link_feature(&mut self, name: &[u8], values: &[&'a [u8]]) -> Text<'a> {
        let mut items: Vec<_> = values.iter().flat_map(|list| self.items(list)).collect();
        let Some(&feature) = items.first() else { fail!("it needs the name of a feature") };
        if items.len() == 1 {
            return Ok(b"");
        }
        if !is_word(feature) {
            fail!("\"{}\" is no name of a feature", feature.as_bstr());
        }
        let [open, close] =
            [&b"<"[..], b"</"].map(|start| self.m.arena.concat(&[start, name, b":", feature, b">"]));
        let is_library = name == b"LINK_LIBRARY";
        items.retain(|item| !is_library || *item != open && *item != close);
        if items.iter().any(|item| {
            item.starts_with(b"<LINK_GROUP:") || is_library && item.starts_with(b"<LINK_LIBRARY:")
        }) {
            fail!("these link features cannot be nested");
        }
        items[0] = open;
        items.push(close);
        self.joined(&items, b";")
    }
}
