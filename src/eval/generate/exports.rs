//! Checks the sets of targets that `install(EXPORT)` and `export` write out for other projects.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::{Call, Node, literal};
use super::files::Kept;
use super::lookup::Entry;
use super::{Generator, Usage};
use crate::eval::commands::string::has_expression;
use crate::eval::commands::targets::{is_export_keyword, is_install_keyword};
use crate::eval::flow::Flow;
use crate::eval::machine::Site;
use crate::eval::path;
use crate::eval::project::{RuleKind, Target, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::model::TargetKind;

/// Stands in a text for an expression that was taken out of it.
const HOLE: u8 = 0;

/// One file of exported targets.
struct Export<'a> {
    /// The name of the set, or of the file for a list of targets.
    name: &'a [u8],
    file: &'a [u8],
    namespace: &'a [u8],
    targets: Vec<TargetIndex>,
    /// It is appended to a file that CMake knows nothing else about, so anything may be in there.
    lenient: bool,
    /// It may hold the link interfaces of before CMP0022.
    has_old_links: bool,
    site: Site,
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn check_exports(&mut self) {
        let listed = |this: &Self, rule: Kept<'a>, is_keyword: fn(&[u8]) -> bool| -> Vec<_> {
            let names = rule
                .args
                .iter()
                .skip_while(|arg| !arg.is("TARGETS"))
                .skip(1)
                .take_while(|arg| !is_keyword(arg));
            names.filter_map(|name| this.find(name, rule.directory)).collect()
        };
        let installs = self.kept(RuleKind::Install);
        let mut sets: FxHashMap<&[u8], Vec<TargetIndex>> = FxHashMap::default();
        for &rule in installs.iter().filter(|rule| rule.mode() == b"TARGETS") {
            if let Some(set) = rule.value("EXPORT") {
                self.m.taint(set.flow);
                let is_link_only = rule.args.iter().any(|arg| arg.is("NAMELINK_ONLY"));
                sets.entry(set.text)
                    .or_default()
                    .extend(listed(self, rule, is_install_keyword).into_iter().filter(|_| !is_link_only));
            }
        }
        let export = |rule: Kept<'a>, name: &'a [u8], file, targets| {
            let namespace = rule.value("NAMESPACE").unwrap_or_default().text;
            let has_old_links = rule.args.iter().any(|arg| arg.is("EXPORT_LINK_INTERFACE_LIBRARIES"));
            Export { name, file, namespace, targets, lenient: false, has_old_links, site: rule.site }
        };

        let mut installed = Vec::new();
        for &rule in installs.iter().filter(|rule| rule.mode() == b"EXPORT") {
            let name = rule.value("EXPORT").unwrap_or_default();
            match sets.get(name.text) {
                _ if !self.installs(rule.directory) => {}
                Some(targets) => installed.push(export(rule, name.text, name.text, targets.clone())),
                None => self.error(
                    rule.site,
                    name.flow,
                    format!("install(EXPORT) names \"{name}\", but no target is installed in that set"),
                ),
            }
        }
        self.check_export_files(&installed, true);

        let mut built: Vec<Export> = Vec::new();
        for rule in self
            .kept(RuleKind::Export)
            .into_iter()
            .filter(|rule| !matches!(rule.mode(), b"PACKAGE" | b"SETUP"))
        {
            let set = rule.value("EXPORT").filter(|_| rule.mode() == b"EXPORT");
            let targets = set.map_or_else(
                || listed(self, rule, is_export_keyword),
                |set| sets.get(set.text).cloned().unwrap_or_default(),
            );
            let file = rule.value("FILE").or(set).unwrap_or_default().text;
            let file =
                self.m.arena.keep(path::collapse(self.m.project.directories[rule.directory].binary, file));
            let append = rule.args.iter().any(|arg| arg.is("APPEND"));
            match built.iter_mut().find(|known| known.file == file) {
                Some(known) if append => known.targets.extend(targets),
                Some(known) => *known = export(rule, known.name, file, targets),
                None => built.push(Export {
                    lenient: append,
                    ..export(rule, set.map_or(file, |set| set.text), file, targets)
                }),
            }
        }
        self.check_export_files(&built, false);

        for &rule in installs.iter().filter(|rule| rule.mode() == b"TARGETS") {
            let is_among = |exports: &[Export]| {
                rule.value("EXPORT").is_some_and(|set| exports.iter().any(|it| it.name == set.text))
            };
            self.check_installed_targets(
                rule,
                listed(self, rule, is_install_keyword),
                [is_among(&installed), is_among(&built)],
            );
        }
    }

    /// `exported` says whether the rule's set is written for an installation, and for the build tree.
    fn check_installed_targets(&mut self, rule: Kept<'a>, targets: Vec<TargetIndex>, exported: [bool; 2]) {
        let mut includes = rule
            .args
            .iter()
            .skip_while(|arg| !arg.is("INCLUDES"))
            .skip(1)
            .take_while(|arg| !is_install_keyword(arg) || arg.is("DESTINATION"));
        if let Some(folder) = includes.find(|folder| exported[0] && folder.contains_str("$<CONFIG")) {
            self.error(
                rule.site,
                folder.flow,
                format!("INCLUDES DESTINATION {folder} depends on the configuration"),
            );
        }
        for target in targets {
            if let Some(set) =
                self.target(target).file_set_left_out(rule.args).filter(|_| exported.contains(&true))
            {
                let text = format!(
                    "Target {} is exported without its file set {}",
                    self.quoted_name(target),
                    set.as_bstr()
                );
                self.error(rule.site, Flow::NONE, text);
            }
            for set in self.target(target).file_sets.clone() {
                if !set.own && set.is_named_in(rule.args) && self.installs(rule.directory) {
                    self.files_of_set(target, set);
                }
            }
        }
    }

    fn check_export_files(&mut self, exports: &[Export<'a>], installed: bool) {
        let command = if installed { "install(EXPORT)" } else { "export()" };
        let mut homes: FxHashMap<TargetIndex, Vec<&Export>> = FxHashMap::default();
        for export in exports {
            export.targets.iter().for_each(|&target| homes.entry(target).or_default().push(export));
        }
        for export in exports {
            let (mut members, name) = (FxHashSet::default(), path::file_name(export.name).as_bstr());
            if let Some(&twice) = export.targets.iter().find(|&&target| !members.insert(target)) {
                let text = format!(
                    "{command} of \"{name}\" includes target {} more than once",
                    self.quoted_name(twice)
                );
                self.error(export.site, Flow::NONE, text);
                continue;
            }
            for &target in &export.targets {
                if installed {
                    self.check_installed_paths(target);
                }
                self.check_exported_properties(target);
                if !export.has_old_links {
                    self.check_old_links(target);
                }
                for needed in self.exported_references(target, installed) {
                    if export.lenient || members.contains(&needed) || self.target(needed).imported {
                        continue;
                    }
                    let problem = match homes.get(&needed).map_or(&[][..], Vec::as_slice) {
                        [] => "is not in any export set",
                        [_] => continue,
                        [first, others @ ..] => {
                            let alike = others
                                .iter()
                                .all(|other| (other.name, other.namespace) == (first.name, first.namespace));
                            match self.m.version {
                                version if alike && version.at_least(4, 4) => continue,
                                version if alike && version.at_least(3, 26) => {
                                    self.unknown(
                                        export.site,
                                        "whether this CMake accepts a set that is exported twice",
                                    );
                                    continue;
                                }
                                _ => "is in several other export sets",
                            }
                        }
                    };
                    let flow = self.target(target).properties.raw(sym::INTERFACE_LINK_LIBRARIES).flow;
                    let (target, needed) = (self.quoted_name(target), self.quoted_name(needed));
                    let text = format!(
                        "{command} of \"{name}\" includes target {target}, which requires target {needed} that {problem}"
                    );
                    self.error(export.site, flow, text);
                }
            }
        }
    }

    /// The targets that an exported target's properties name.
    fn exported_references(&mut self, target: TargetIndex, installed: bool) -> Vec<TargetIndex> {
        let mut found = Vec::new();
        for property in [
            sym::INTERFACE_LINK_LIBRARIES,
            sym::INTERFACE_INCLUDE_DIRECTORIES,
            sym::INTERFACE_COMPILE_DEFINITIONS,
            sym::INTERFACE_COMPILE_OPTIONS,
            sym::INTERFACE_LINK_OPTIONS,
            sym::INTERFACE_SOURCES,
        ] {
            let is_links = property == sym::INTERFACE_LINK_LIBRARIES;
            let is_read = match is_links {
                true => {
                    self.is_linkable(target)
                        && (self.target(target).policies.is_new(22) || !self.compiles(target))
                }
                false => has_expression(&self.target(target).properties.raw(property)),
            };
            for Entry { text, directory, .. } in
                if is_read { self.entries(target, property) } else { Vec::new() }
            {
                let mut names = Vec::new();
                let items = self.exported_items(text.text, Some(installed), &mut names);
                let names = names.iter().map(Vec::as_slice).chain(items.into_iter().filter(|_| is_links));
                found.extend(names.filter_map(|name| self.find(name, directory)));
            }
        }
        // The shared libraries that it links privately are recorded too.
        if matches!(self.target(target).kind, TargetKind::SharedLibrary | TargetKind::StaticLibrary) {
            let passed_on: FxHashSet<_> = self.interface(target, target).targets(Usage::Link).collect();
            let private =
                self.links(target).targets(Usage::Link).filter(|linked| !passed_on.contains(linked));
            found.extend(private.filter(|&linked| self.target(linked).kind == TargetKind::SharedLibrary));
        }
        found
    }

    /// The items of a list that hold no expression.
    pub(super) fn plain_items(&mut self, list: &'a [u8]) -> Vec<&'a [u8]> {
        let mut items = self.exported_items(list, None, &mut Vec::new());
        items.retain(|item| !item.contains(&HOLE));
        items
    }

    /// The items of a list as it is exported for an installation or for the build tree. The
    /// targets that its expressions name join `names`.
    fn exported_items(
        &mut self,
        list: &'a [u8],
        installed: Option<bool>,
        names: &mut Vec<Vec<u8>>,
    ) -> Vec<&'a [u8]> {
        if !has_expression(list) {
            return self.items(list);
        }
        let mut text = Vec::new();
        export_nodes(self.parsed(list).unwrap_or_default(), installed, &mut text, names);
        self.items(self.m.arena.copy(&text))
    }

    fn check_exported_properties(&mut self, target: TargetIndex) {
        let listed = self.property(target, self.names.EXPORT_PROPERTIES).unwrap_or_default();
        for name in self.items(listed) {
            let is_reserved = name.starts_with(b"IMPORTED_") || name.starts_with(b"INTERFACE_");
            if is_reserved || self.property_named(target, &[name]).is_some_and(has_expression) {
                let text = format!(
                    "Target {} cannot export {}, which is reserved or holds an expression",
                    self.quoted_name(target),
                    name.as_bstr()
                );
                self.error(self.target(target).site, Flow::NONE, text);
            }
        }
    }

    fn check_old_links(&mut self, target: TargetIndex) {
        let Target { site, policies, .. } = *self.target(target);
        if self.property(target, self.names.LINK_INTERFACE_LIBRARIES).is_some()
            && policies.is_new(22)
            && self.compiles(target)
            && self.is_linkable(target)
        {
            let name = self.quoted_name(target);
            let text = format!(
                "Target {name} has LINK_INTERFACE_LIBRARIES, so its export needs EXPORT_LINK_INTERFACE_LIBRARIES"
            );
            self.error(site, Flow::NONE, text);
        }
    }

    /// An installed target cannot point into the trees that it was built from.
    fn check_installed_paths(&mut self, target: TargetIndex) {
        let Target { directory, site, policies, .. } = *self.target(target);
        let (source, binary) = (self.m.project.directories[0].source, self.m.project.directories[0].binary);
        let properties: [(Sym, &str); 3] = [
            (sym::INTERFACE_INCLUDE_DIRECTORIES, "INTERFACE_INCLUDE_DIRECTORIES"),
            (sym::INTERFACE_SOURCES, "INTERFACE_SOURCES"),
            (sym::INTERFACE_LINK_DIRECTORIES, "INTERFACE_LINK_DIRECTORIES"),
        ];
        for (property, label) in properties {
            let Some(list) = self.property(target, property) else { continue };
            // Until CMP0041, an include directory is let off if it has an expression anywhere.
            let is_strict = policies.is_new(41) || property != sym::INTERFACE_INCLUDE_DIRECTORIES;
            let items = self.exported_items(list, None, &mut Vec::new()).into_iter();
            for item in items.filter(|item| item.find_byte(HOLE).is_none_or(|place| place > 0 && is_strict)) {
                let full = path::collapse(binary, item);
                let tree = [(binary, "build"), (source, "source")]
                    .into_iter()
                    .find(|(tree, _)| path::is_within(&full, tree));
                let problem = match tree {
                    _ if !path::is_absolute(item) => "is relative".to_owned(),
                    None => continue,
                    Some((tree, word)) => {
                        let prefix = self.variable(directory, &[b"CMAKE_INSTALL_PREFIX"]).unwrap_or_default();
                        if path::is_within(&full, prefix)
                            && (path::is_within(prefix, tree) || !policies.is_new(52))
                        {
                            continue;
                        }
                        format!("is in the {word} directory")
                    }
                };
                let text = format!(
                    "Target {} is installed, but \"{}\" in its {label} {problem}",
                    self.quoted_name(target),
                    item.replace([HOLE], "$<...>").as_bstr()
                );
                self.error(site, self.target(target).properties.raw(property).flow, text);
            }
        }
    }
}

fn export_nodes(nodes: &[Node], installed: Option<bool>, text: &mut Vec<u8>, names: &mut Vec<Vec<u8>>) {
    for node in nodes {
        let Call { name, parameters, .. } = match node {
            Node::Text(plain) => {
                text.extend_from_slice(plain);
                continue;
            }
            Node::Call(call) => call,
        };
        match (literal(name), installed, *parameters) {
            (Some(b"BUILD_INTERFACE"), Some(false), _) | (Some(b"INSTALL_INTERFACE"), Some(true), _) => {
                parameters.iter().for_each(|nodes| export_nodes(nodes, installed, text, names));
                continue;
            }
            (Some(b"BUILD_INTERFACE" | b"INSTALL_INTERFACE" | b"BUILD_LOCAL_INTERFACE"), Some(_), _) => {
                continue;
            }
            (Some(b"TARGET_PROPERTY"), _, [target, _])
            | (Some(b"LINK_ONLY" | b"COMPILE_ONLY" | b"TARGET_NAME"), _, [target]) => {
                let mut name = Vec::new();
                export_nodes(target, installed, &mut name, names);
                names.push(name);
            }
            _ => parameters
                .iter()
                .chain([name])
                .for_each(|nodes| export_nodes(nodes, installed, &mut Vec::new(), names)),
        }
        text.push(HOLE);
    }
}
