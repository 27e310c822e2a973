//! Custom commands: the files that they make, and the targets that must be built before they run.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Generator;
use super::expression::Scope;
use crate::eval::flow::Flow;
use crate::eval::machine::Site;
use crate::eval::path;
use crate::eval::project::{DirectoryId, RuleKind, Target, TargetIndex};
use crate::eval::value::Val;
use crate::model::TargetKind;

/// One `add_custom_command` or `add_custom_target`, with the later calls that append to it.
#[derive(Default)]
struct Command<'a> {
    directory: DirectoryId,
    site: Site,
    /// The target that it is a build event of, which its expressions may refer to.
    event_of: Option<TargetIndex>,
    /// Its first output, unless it belongs to a main dependency.
    filed_under: Option<&'a [u8]>,
    /// The words of its command lines, each with whether it starts one.
    words: Vec<(Val<'a>, bool)>,
    depends: Vec<Val<'a>>,
    /// The working directory and the like.
    others: Vec<Val<'a>>,
    /// Once it was evaluated, what it needs.
    needs: Option<&'a [Need]>,
}

#[derive(Clone, Copy)]
enum Need {
    Command(usize),
    Target(TargetIndex),
}

#[derive(Default)]
pub struct Commands<'a> {
    all: Vec<Command<'a>>,
    /// What makes each file; `None` for byproducts of commands, and for files that CMake writes.
    outputs: FxHashMap<(DirectoryId, &'a [u8]), Option<Need>>,
    output_directories: FxHashSet<DirectoryId>,
    output_paths: FxHashSet<&'a [u8]>,
    main_dependencies: FxHashMap<(DirectoryId, &'a [u8]), usize>,
    /// The commands that run as part of each target, whatever its sources are.
    attached: FxHashMap<TargetIndex, Vec<usize>>,
}

impl<'a> Commands<'a> {
    pub fn generates_in(&self, directory: DirectoryId) -> bool {
        self.output_directories.contains(&directory)
    }

    pub fn generates(&self, directory: DirectoryId, file: &[u8]) -> bool {
        self.outputs.contains_key(&(directory, file))
    }

    pub fn generates_anywhere(&self, file: &[u8]) -> bool {
        self.output_paths.contains(file)
    }

    pub fn is_main_dependency(&self, directory: DirectoryId, file: &[u8]) -> bool {
        self.main_dependencies.contains_key(&(directory, file))
    }

    /// Notes a file that is made without a command that others could wait for.
    pub fn add_file(&mut self, directory: DirectoryId, file: &'a [u8]) {
        self.add_output(directory, file, None);
    }

    fn add_output(&mut self, directory: DirectoryId, file: &'a [u8], maker: Option<Need>) {
        let known = self.outputs.entry((directory, file)).or_default();
        *known = known.or(maker);
        self.output_directories.insert(directory);
        self.output_paths.insert(file);
    }
}

/// The names that were last looked up for an `add_dependencies`, which the next often repeats.
#[derive(Default)]
struct Found<'a> {
    names: &'a [Val<'a>],
    directory: DirectoryId,
    targets: Vec<Option<TargetIndex>>,
}

/// The arguments of a call, sorted by keyword.
#[derive(Default)]
struct Call<'a> {
    command: Command<'a>,
    outputs: Vec<Val<'a>>,
    byproducts: Vec<Val<'a>>,
    main_dependency: Option<Val<'a>>,
    target: Option<Val<'a>>,
    append: bool,
}

fn sort_arguments<'a>(args: &[Val<'a>], is_target: bool, comments_evaluated: bool) -> Call<'a> {
    let (mut call, mut starts) = (Call::default(), true);
    let (mut keyword, rest): (&[u8], _) = match args {
        [name, rest @ ..] if is_target => {
            call.target = Some(*name);
            (b"COMMAND", &rest[usize::from(rest.first().is_some_and(|word| word.is("ALL")))..])
        }
        _ => (b"", args),
    };
    call.command.words.reserve_exact(rest.len());
    for &arg in rest {
        match arg.text {
            b"COMMAND" => (keyword, starts) = (arg.text, true),
            b"DEPENDS" | b"BYPRODUCTS" | b"WORKING_DIRECTORY" | b"COMMENT" | b"JOB_POOL"
            | b"JOB_SERVER_AWARE" => keyword = arg.text,
            b"SOURCES" if is_target => keyword = arg.text,
            b"OUTPUT" | b"OUTPUTS" | b"TARGET" | b"SOURCE" | b"MAIN_DEPENDENCY" | b"DEPFILE"
            | b"IMPLICIT_DEPENDS"
                if !is_target =>
            {
                keyword = arg.text;
            }
            b"VERBATIM" | b"USES_TERMINAL" | b"COMMAND_EXPAND_LISTS" => {}
            b"APPEND" if !is_target => call.append = true,
            b"ARGS" | b"PRE_BUILD" | b"PRE_LINK" | b"POST_BUILD" | b"CODEGEN" | b"DEPENDS_EXPLICIT_ONLY"
                if !is_target => {}
            _ => match keyword {
                b"COMMAND" => call.command.words.push((arg, std::mem::take(&mut starts))),
                b"DEPENDS" => call.command.depends.push(arg),
                b"OUTPUT" | b"OUTPUTS" => call.outputs.push(arg),
                b"BYPRODUCTS" => call.byproducts.push(arg),
                b"MAIN_DEPENDENCY" => call.main_dependency = Some(arg),
                b"TARGET" => call.target = Some(arg),
                b"WORKING_DIRECTORY" | b"DEPFILE" => call.command.others.push(arg),
                b"COMMENT" if comments_evaluated => call.command.others.push(arg),
                _ => {}
            },
        }
    }
    call
}

/// An outermost `$<COMMAND_CONFIG:...>` or `$<OUTPUT_CONFIG:...>` only chooses the configuration for its content.
fn without_configuration_choice(mut text: &[u8]) -> Vec<u8> {
    let (mut plain, mut depth) = (Vec::new(), 0usize);
    while let Some((&byte, rest)) = text.split_first() {
        let content = rest.strip_prefix(b"<COMMAND_CONFIG:").or(rest.strip_prefix(b"<OUTPUT_CONFIG:"));
        let content = content.filter(|_| byte == b'$' && depth == 0);
        plain.extend_from_slice(if content.is_some() { b"$<1:" } else { &text[..1] });
        depth = (depth + usize::from(text.starts_with(b"$<"))).saturating_sub(usize::from(byte == b'>'));
        text = content.unwrap_or(rest);
    }
    plain
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn read_commands(&mut self) {
        for index in 0..self.m.project.rules.len() {
            let rule = &self.m.project.rules[index];
            if matches!(rule.kind, RuleKind::CustomCommand | RuleKind::CustomTarget) {
                let is_target = rule.kind == RuleKind::CustomTarget;
                let mut call = sort_arguments(rule.args, is_target, self.m.version.at_least(3, 26));
                (call.command.directory, call.command.site) = (rule.directory, rule.site);
                self.add_command(call, is_target);
            }
        }
    }

    fn add_command(&mut self, mut call: Call<'a>, is_target: bool) {
        let (directory, site, id) = (call.command.directory, call.command.site, self.commands.all.len());
        let [outputs, byproducts] =
            [&call.outputs, &call.byproducts].map(|names| self.output_paths(names, directory, site));
        call.command.filed_under = outputs.first().copied().filter(|_| call.main_dependency.is_none());
        let earlier = outputs.first().and_then(|&first| *self.commands.outputs.get(&(directory, first))?);
        if let Some(Need::Command(earlier)) = earlier {
            let earlier = &mut self.commands.all[earlier];
            if call.append {
                earlier.words.extend(call.command.words);
                return earlier.depends.extend(call.command.depends);
            }
            let texts =
                |command: &Command<'a>| command.words.iter().map(|(word, _)| word.text).collect::<Vec<_>>();
            if earlier.filed_under.is_some()
                && earlier.filed_under == call.command.filed_under
                && texts(earlier) != texts(&call.command)
            {
                self.error(
                    site,
                    call.outputs[0].flow,
                    format!("{} already has a custom command", outputs[0].as_bstr()),
                );
            }
        }
        if call.append
            && earlier.is_none()
            && let Some(output) = outputs.first()
        {
            return self.error(
                site,
                call.outputs[0].flow,
                format!("there is no custom command for {} to append to", output.as_bstr()),
            );
        }
        let owner = call.target.filter(|_| outputs.is_empty()).and_then(|name| self.find(&name, directory));
        if let Some(owner) = owner {
            self.commands.attached.entry(owner).or_default().push(id);
            call.command.event_of = Some(owner).filter(|_| !is_target);
        }
        if let Some(main) = call.main_dependency.filter(|main| !main.is_empty() && !outputs.is_empty()) {
            let file =
                self.m.arena.keep(path::collapse(self.m.project.directories[directory].source, main.text));
            self.commands.main_dependencies.entry((directory, file)).or_insert(id);
            call.command.depends.push(main);
        }
        outputs
            .into_iter()
            .for_each(|file| self.commands.add_output(directory, file, Some(Need::Command(id))));
        byproducts
            .into_iter()
            .for_each(|file| self.commands.add_output(directory, file, owner.map(Need::Target)));
        self.commands.all.push(call.command);
    }

    fn output_paths(&mut self, names: &[Val<'a>], directory: DirectoryId, site: Site) -> Vec<&'a [u8]> {
        let (arena, binary) = (self.m.arena, self.m.project.directories[directory].binary);
        let mut paths = Vec::new();
        for &name in names {
            let list = self.command_text(name, Scope::free(directory, None), site, &mut Vec::new());
            paths.extend(
                arena.items(Val::new(list)).map(|file| arena.keep(path::collapse(binary, file.text))),
            );
        }
        paths
    }

    /// An argument's value, as far as it is cheap to tell. The targets whose files it names join `needs`.
    fn command_text(
        &mut self,
        text: Val<'a>,
        scope: Scope<'a>,
        site: Site,
        needs: &mut Vec<Need>,
    ) -> &'a [u8] {
        if !text.has_expression() {
            return text.text;
        }
        let plain = match text.contains_str("_CONFIG:") {
            true => text.with_text(self.m.arena.copy(&without_configuration_choice(&text))),
            false => text,
        };
        let (value, trail) = self.inspect(plain, scope, site, |_, _| Ok(()));
        needs.extend(trail.needs.into_iter().map(Need::Target));
        value
    }

    /// Evaluates the commands that each target runs, and works out what it waits for.
    pub(super) fn trace_commands(&mut self) {
        // For each command and each target, the last target that reached it.
        let mut ordered = vec![usize::MAX; self.facts.len()];
        let mut reached = vec![usize::MAX; self.commands.all.len()];
        let (mut found, mut previous) = (Found::default(), &[][..]);
        for target in self.targets() {
            let mut order = self.declared_order(target, &mut found);
            let mut pending = self.first_needs(target);
            while let Some((need, site)) = pending.pop() {
                match need {
                    Need::Target(needed) if needed != target => order.push((needed, site)),
                    Need::Command(id) if std::mem::replace(&mut reached[id], target) != target => {
                        let site = self.commands.all[id].site;
                        pending.extend(self.needs(id).iter().map(|&need| (need, site)));
                    }
                    _ => {}
                }
            }
            order.retain(|&(needed, _)| std::mem::replace(&mut ordered[needed], target) != target);
            if order != previous {
                previous = self.m.arena.copy(&order);
            }
            self.facts[target].order = previous;
        }
    }

    /// What `add_dependencies` and shared precompiled headers put before a target.
    fn declared_order(&mut self, target: TargetIndex, found: &mut Found<'a>) -> Vec<(TargetIndex, Site)> {
        let Target { directory, site, .. } = *self.target(target);
        let reused =
            self.property(target, self.names.PRECOMPILE_HEADERS_REUSE_FROM).filter(|name| !name.is_empty());
        let reused = reused.map(|name| (self.m.arena.copy(&[Val::new(name)]), site));
        let mut order = Vec::new();
        for (names, site) in self.target(target).dependencies.clone().into_iter().chain(reused) {
            if !std::ptr::eq(found.names, names) || found.directory != directory {
                names.iter().for_each(|name| self.m.taint(name.flow));
                *found = Found {
                    names,
                    directory,
                    targets: names.iter().map(|name| self.find(name, directory)).collect(),
                };
            }
            order.reserve(names.len());
            for (name, needed) in names.iter().zip(&found.targets) {
                match *needed {
                    Some(needed) => order.extend((needed != target).then_some((needed, site))),
                    None => self.report_missing(target, *name, site),
                }
            }
        }
        order
    }

    fn report_missing(&mut self, target: TargetIndex, name: Val<'a>, site: Site) {
        match name.text {
            _ if !self.is_built(target) || !self.target(target).policies.is_new(46) => {}
            b"install" | b"test" | b"package" | b"package_source" | b"edit_cache" | b"rebuild_cache" => {
                self.unknown(
                    site,
                    format!("a dependency on the generator's own target {name} is not modelled"),
                );
            }
            _ => {
                let text = format!(
                    "Target {} depends on {name}, but {}",
                    self.quoted_name(target),
                    self.no_such_target(&name)
                );
                self.error(site, name.flow, text);
            }
        }
    }

    fn first_needs(&mut self, target: TargetIndex) -> Vec<(Need, Site)> {
        let Target { directory, site, .. } = *self.target(target);
        let attached = self.commands.attached.get(&target).into_iter().flatten();
        let mut needs: Vec<_> = attached.map(|&id| (Need::Command(id), site)).collect();
        if self.commands.generates_in(directory) {
            for source in self.sources(target).iter().filter(|source| source.object_of.is_none()) {
                let listed = self
                    .source_property(directory, source.path, self.names.OBJECT_DEPENDS)
                    .unwrap_or_default();
                let files = [source.path].into_iter().chain(self.items(listed.text));
                needs.extend(
                    files.flat_map(|file| self.makers(directory, file)).map(|need| (need, source.site)),
                );
            }
        }
        needs
    }

    /// What makes a file, and the command that has it as its main dependency.
    fn makers(&self, directory: DirectoryId, name: &[u8]) -> impl Iterator<Item = Need> + use<> {
        let file = path::collapse(self.m.project.directories[directory].binary, name);
        let maker = self.commands.outputs.get(&(directory, &*file)).copied().flatten();
        let user = self.commands.main_dependencies.get(&(directory, &*file));
        maker.into_iter().chain(user.copied().map(Need::Command))
    }

    fn needs(&mut self, id: usize) -> &'a [Need] {
        let command = &mut self.commands.all[id];
        if let Some(needs) = command.needs {
            return needs;
        }
        let (directory, site, head) = (command.directory, command.site, command.event_of);
        let (words, depends, others) =
            (command.words.split_off(0), command.depends.split_off(0), command.others.split_off(0));
        let mut needs = Vec::new();
        for (word, starts) in words {
            let text = self.command_text(word, Scope::free(directory, head), site, &mut needs);
            let program = starts.then(|| self.find(text, directory)).flatten();
            if let Some(program) =
                program.filter(|&target| self.target(target).kind == TargetKind::Executable)
            {
                needs.push(Need::Target(program));
                if self.target(program).imported
                    && let Err(stop) = self.imported_file(program)
                {
                    self.settle::<()>(stop, site, Flow::NONE);
                }
            }
        }
        for text in others {
            self.command_text(text, Scope::free(directory, head), site, &mut Vec::new());
        }
        for text in depends {
            // A target's file stands for the target.
            let list = self.command_text(text, Scope::free(directory, None), site, &mut needs);
            for name in self.m.arena.items(Val::new(list)) {
                match (!path::is_absolute(&name))
                    .then(|| self.find(path::file_name(&name), directory))
                    .flatten()
                {
                    Some(target) => needs.push(Need::Target(target)),
                    None if self.commands.generates_in(directory) => {
                        let file = path::collapse(self.m.project.directories[directory].binary, &name);
                        needs.extend(self.commands.outputs.get(&(directory, &*file)).copied().flatten());
                    }
                    None => {}
                }
            }
        }
        self.commands.all[id].needs.insert(self.m.arena.copy(&needs))
    }
}
