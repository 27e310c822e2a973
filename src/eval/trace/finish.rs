//! Turns what was recorded into a [`Provenance`].

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::uses::How;
use super::{DependentRecord, GuardId, Origin, Record, SearchRecord};
use crate::eval::flow::{Flow, Variables};
use crate::eval::machine::{Machine, Site};
use crate::eval::project::RuleKind;
use crate::eval::symbols::Sym;
use crate::model::{
    Cause, CheckFlags, Condition, Declaration, Dependent, Download, Guard, Override, Provenance, Search,
    SearchKind, Trace, Use, UseKind, Value,
};

impl Machine<'_> {
    pub fn provenance(&mut self) -> Provenance {
        let recorder = &self.recorder;
        let mut builder = Builder { m: self, guards: FxHashMap::default(), options: FxHashMap::default() };
        let name = |name: &Sym| self.memory.symbols.string(*name);
        let tools = builder.missing_tools();
        let is_list = |record: &Record| {
            record.uses.kept.iter().any(|(how, ..)| matches!(how, How::Iterated | How::StandsFor(_)))
        };
        let lists: BTreeSet<_> =
            recorder.records.iter().filter(|(_, it)| is_list(it)).map(|(it, _)| name(it)).collect();
        let values = |texts: &[&[u8]]| texts.iter().map(|text| Value::from(*text)).collect();
        Provenance {
            variables: recorder
                .records
                .iter()
                .map(|(it, record)| (name(it), builder.trace(*it, record)))
                .collect(),
            lists: lists.into_iter().collect(),
            checks: (recorder.checks.iter())
                .map(|(it, (required, general))| {
                    (name(it), CheckFlags { required: values(required), general: values(general) })
                })
                .collect(),
            searches: recorder.searches.iter().map(|record| builder.search(record, &tools)).collect(),
            targets: (self.project.targets.iter())
                .map(|target| (Arc::from(target.name.to_str_lossy()), builder.guard(target.guard)))
                .collect(),
            errors: recorder.errors.iter().map(|origin| builder.cause(*origin)).collect(),
            downloads: (recorder.downloads.iter())
                .map(|(url, origin)| Download { url: text(url), cause: builder.cause(*origin) })
                .collect(),
            subdirectories: (recorder.subdirectories.iter())
                .filter_map(|(source, origin)| {
                    builder.guard(origin.guard).0.map(|_| (path(source), builder.cause(*origin)))
                })
                .collect(),
        }
    }
}

fn text(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}

fn path(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

struct Builder<'m, 'a> {
    m: &'m Machine<'a>,
    guards: FxHashMap<GuardId, Guard>,
    options: FxHashMap<Flow, Variables>,
}

impl<'a> Builder<'_, 'a> {
    /// The options and inputs behind a flow.
    fn options(&mut self, flow: Flow) -> Vec<String> {
        let m = self.m;
        self.symbols(flow).iter().map(|name| m.memory.symbols.string(*name)).collect()
    }

    fn symbols(&mut self, flow: Flow) -> &Variables {
        let m = self.m;
        let recorded = || {
            let mut names = m.flows.variables(flow);
            names.retain(|name| m.recorder.records.contains_key(name));
            names
        };
        self.options.entry(flow).or_insert_with(recorded)
    }

    fn guard(&mut self, innermost: GuardId) -> Guard {
        const DEEPEST: usize = 200;
        let (mut unbuilt, mut id) = (Vec::new(), innermost);
        let mut guard = loop {
            let Some((place, flow, outer)) = self.m.guard(id) else { break Guard::default() };
            match self.guards.get(&id) {
                Some(built) => break built.clone(),
                // Dropping a longer chain could overflow the stack, and no one would read it.
                None if unbuilt.len() == DEEPEST => break Guard::default(),
                None => unbuilt.push((id, place, flow)),
            }
            id = outer;
        };
        for (id, place, flow) in unbuilt.into_iter().rev() {
            let (m, options) = (self.m, self.symbols(flow));
            let adds_one = |option: &Sym| {
                let mut outer = guard.conditions().take(8).flat_map(|it| &it.options);
                !outer.any(|name| name.as_bytes() == m.memory.symbols.name(*option))
            };
            // Values carry the flow of the conditions around them, so most inner ones repeat those.
            let is_direct = || options.len() == 1 && m.flows.variables(flow).len() == 1;
            if (options.iter().any(adds_one) || is_direct())
                && let Some(at) = m.location(place)
            {
                guard = Guard(Some(Arc::new(Condition { at, options: self.options(flow), outer: guard })));
            }
            self.guards.insert(id, guard.clone());
        }
        guard
    }

    fn cause(&mut self, origin: Origin) -> Cause {
        let backtrace = self.m.backtrace(origin.site);
        Cause { backtrace, options: self.options(origin.flow), guard: self.guard(origin.guard) }
    }

    fn trace(&mut self, name: Sym, record: &Record<'a>) -> Trace {
        let m = self.m;
        let uses = record.uses.kept.iter().filter_map(|(how, subject, place)| {
            Some(Use { subject: (*subject).into(), kind: use_kind(*how), at: m.location(*place)? })
        });
        let overrides = record.overrides.iter().map(|(kind, value, origin)| Override {
            kind: *kind,
            value: value.if_set().map(|value| value.text.into()),
            cause: self.cause(*origin),
        });
        let overrides = overrides.collect();
        let shadow =
            record.declaration.filter(|_| !record.overrides.is_empty()).and_then(|(_, _, directory)| {
                let seen = m.variable_in(directory, name)?;
                let cached = m.entry(name).map(|entry| entry.value);
                cached.is_none_or(|cached| cached.text != seen.text).then(|| seen.text.into())
            });
        let reads = record.reads.iter().filter_map(|place| m.location(*place)).collect();
        Trace {
            declaration: (record.declaration).map(|(default, origin, _)| Declaration {
                default: default.text.into(),
                cause: self.cause(origin),
            }),
            dependent: record.dependent.as_ref().map(|dependent| self.dependent(dependent)),
            overrides,
            shadow,
            reads,
            uses: uses.collect(),
            assigned: m.recorder.assigned.contains(&name),
        }
    }

    fn dependent(&mut self, record: &DependentRecord<'a>) -> Dependent {
        let mut cause = self.cause(record.origin);
        let mut condition = text(&record.condition).replace(';', " AND ");
        if Value::from(record.condition.text).as_bool().is_some() {
            // It was written as `${NAME}`, and only the value has arrived here.
            let written = self.m.flows.data_variables(record.condition.flow);
            let written = written.first().map(|name| self.m.memory.symbols.string(*name));
            condition = written.or(cause.options.first().cloned()).unwrap_or(condition);
        } else if record.forced.is_none() {
            let words = condition
                .split([' ', '(', ')'])
                .filter_map(|word| self.m.memory.symbols.find(word.as_bytes()));
            let options = words.filter(|name| self.m.recorder.records.contains_key(name));
            cause.options.extend(options.map(|name| self.m.memory.symbols.string(name)));
        }
        Dependent {
            condition,
            help: record.help.text.into(),
            default: Value::from_bool(crate::model::is_on(&record.default)),
            forced: record.forced.map(|value| value.text.into()),
            cause,
        }
    }

    fn search(&mut self, record: &SearchRecord<'a>, tools: &FxHashMap<&[u8], Site>) -> Search {
        let searched = &record.searched;
        Search {
            kind: record.kind,
            names: searched.names.iter().map(|name| text(name)).collect(),
            variable: text(&searched.variable),
            found: searched.found.map(Value::from),
            version: searched.version.map(|version| text(&version)),
            required: searched.required,
            cached: searched.cached,
            would_find: searched.would_find.map(Value::from),
            looked_in: searched.looked_in.iter().map(|directory| path(directory)).collect(),
            rejected: searched.rejected.iter().map(|(file, version)| (path(file), text(version))).collect(),
            run_at: tools.get(searched.variable.text).map(|site| self.m.backtrace(*site)),
            parent: record.parent,
            cause: self.cause(record.origin),
        }
    }

    /// The build steps that run a program that was not found, by the variable of its search.
    fn missing_tools(&self) -> FxHashMap<&'a [u8], Site> {
        let (m, mut tools) = (self.m, FxHashMap::default());
        let is_miss = |it: &SearchRecord| it.kind == SearchKind::Program && it.searched.found.is_none();
        if !m.recorder.searches.iter().any(is_miss) {
            return tools;
        }
        let location = m.memory.symbols.find(b"IMPORTED_LOCATION");
        let imported = m.project.targets.iter().filter(|target| target.imported);
        let imported = imported
            .filter_map(|it| Some((it.name, it.properties.raw(location?).text.strip_suffix(b"-NOTFOUND")?)));
        let imported: FxHashMap<_, _> = imported.collect();
        for rule in &m.project.rules {
            let by_default =
                rule.kind == RuleKind::CustomTarget && rule.args.get(1).is_some_and(|it| it.is("ALL"));
            let args = if by_default || rule.kind == RuleKind::CustomCommand { rule.args } else { &[] };
            for program in args.windows(2).filter(|pair| pair[0].is("COMMAND")).map(|pair| pair[1].text) {
                let target = program.strip_prefix(b"$<TARGET_FILE:").and_then(|it| it.strip_suffix(b">"));
                let variable =
                    imported.get(target.unwrap_or(program)).copied().or(program.strip_suffix(b"-NOTFOUND"));
                if let Some(variable) = variable {
                    tools.entry(variable).or_insert(rule.site);
                }
            }
        }
        tools
    }
}

fn use_kind(how: How<'_>) -> UseKind {
    match how {
        How::Truth => UseKind::Truth,
        How::Equals(word) => UseKind::Equals(word.into()),
        How::Matches(pattern, matched) => UseKind::Matches { pattern: pattern.into(), matched },
        How::Among(list) => UseKind::Among(list.into()),
        How::Contains(item) => UseKind::Contains(item.into()),
        How::StandsFor(list) => UseKind::StandsFor(list.into()),
        How::Iterated => UseKind::Iterated,
        How::NamesVariable => UseKind::NamesVariable,
        How::Consumed(command) => UseKind::Consumed(command.into()),
    }
}
