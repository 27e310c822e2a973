//! `foreach` and `while`.

use super::{Body, Machine, Step, Stop, fail, fatal};
use crate::eval::flow::Flow;
use crate::eval::number::leading_integer;
use crate::eval::symbols::Sym;
use crate::eval::syntax::Condition;
use crate::eval::value::Val;

impl<'a> Machine<'a> {
    pub(super) fn run_while(&mut self, condition: &'a Condition, body: Body<'a>) -> Step {
        if condition.args.is_empty() {
            fail!("needs a condition");
        }
        let (line, outside) = (self.place.line, self.context);
        let result = loop {
            self.place.line = line;
            let (holds, flow) = match self.test(condition) {
                // Old policies take a condition that cannot be evaluated for false.
                Err(Stop::Fatal(_)) if !self.policy(130) => break Ok(()),
                result => result?,
            };
            if flow.is_unknown() {
                self.skip_doubtfully(body, flow.doubt());
                self.depend_on(flow);
            }
            match if holds { self.run_pass(body) } else { Ok(false) } {
                Ok(true) => {}
                ended => break ended.map(|_| ()),
            }
        };
        self.context = outside;
        result
    }

    /// Runs a loop's body once, and tells whether the loop goes on.
    #[inline]
    fn run_pass(&mut self, body: Body<'a>) -> Step<bool> {
        self.tick()?;
        self.frame.loops += 1;
        let result = self.run(body);
        self.frame.loops -= 1;
        match result {
            Ok(()) | Err(Stop::Continue) => Ok(true),
            Err(Stop::Break) => Ok(false),
            Err(stop) => Err(stop),
        }
    }

    pub(super) fn run_foreach(&mut self, args: &[Val<'a>], body: Body<'a>) -> Step {
        let Some((&variable, items)) = args.split_first() else { fail!("needs a loop variable") };
        if let Some(position) = args.iter().position(|arg| arg.is("IN")) {
            return self.run_foreach_in(&args[..position], &args[position + 1..], body);
        }
        let names = [self.symbol(variable)];
        match items.split_first() {
            Some((first, bounds)) if first.is("RANGE") => {
                let (start, stop, step) = range(bounds)?;
                let (arena, flow) = (self.arena, self.flow.as_control());
                let numbers =
                    (0..=(stop - start) / step).map(|pass| arena.text((start + pass * step).to_string()));
                self.run_passes(&names, numbers.map(|number| number.with_flow(flow)), body)
            }
            _ => self.run_over(names[0], items, body),
        }
    }

    fn run_foreach_in(&mut self, variables: &[Val<'a>], sources: &[Val<'a>], body: Body<'a>) -> Step {
        let (mut items, mut zipped, mut keyword) = (Vec::new(), Vec::new(), &b""[..]);
        for &arg in sources {
            match (arg.text, keyword) {
                (b"LISTS" | b"ITEMS", b"ZIP_LISTS") | (b"ZIP_LISTS", [_, ..]) => {
                    fatal!("ZIP_LISTS cannot be mixed with LISTS or ITEMS")
                }
                (b"LISTS" | b"ITEMS" | b"ZIP_LISTS", _) => keyword = arg.text,
                (_, b"ITEMS") => items.push(arg),
                (_, b"LISTS") => self.arena.split(self.text(arg), true, &mut items),
                (_, b"ZIP_LISTS") => zipped.push(self.arena.all_items(self.text(arg)).collect::<Vec<_>>()),
                _ => fatal!("unexpected argument {arg}"),
            }
        }
        let names: Vec<Sym> = match (variables, keyword) {
            ([prefix], b"ZIP_LISTS") => {
                (0..zipped.len()).map(|list| self.symbol(&format!("{prefix}_{list}"))).collect()
            }
            (_, b"ZIP_LISTS") if variables.len() == zipped.len() => {
                variables.iter().map(|name| self.symbol(*name)).collect()
            }
            ([_, ..], b"") => return Ok(()),
            ([variable], _) => {
                let name = self.symbol(*variable);
                return self.run_over(name, &items, body);
            }
            _ => fatal!("needs one loop variable, or one for each zipped list"),
        };
        let rows = zipped.iter().map(Vec::len).max().unwrap_or(0);
        let cells = (0..rows)
            .flat_map(|row| zipped.iter().map(move |list| list.get(row).copied().unwrap_or(Val::UNSET)));
        self.run_passes(&names, cells, body)
    }

    fn run_over(&mut self, name: Sym, items: &[Val<'a>], body: Body<'a>) -> Step {
        if self.flow.has_data() {
            self.note_iteration(items);
        }
        self.run_passes(&[name], items.iter().copied(), body)
    }

    /// Runs the body with `names` taking the next values in turn.
    fn run_passes(
        &mut self,
        names: &[Sym],
        mut values: impl Iterator<Item = Val<'a>>,
        body: Body<'a>,
    ) -> Step {
        let (outside, doubt) = (self.context, self.flow.doubt());
        let mut before = self.spare_arguments.pop().unwrap_or_default();
        before.extend(names.iter().map(|name| match self.policy(124) {
            true => self.normal(*name).unwrap_or(Val::UNSET),
            false => self.peek(*name).unwrap_or_default(),
        }));
        if doubt != Flow::NONE {
            self.skip_doubtfully(body, doubt);
            self.depend_on(doubt);
        }
        let result = loop {
            let bound =
                names.iter().zip(values.by_ref()).map(|(name, value)| self.bind(*name, value)).count();
            match if bound > 0 { self.run_pass(body) } else { Ok(false) } {
                Ok(true) => {}
                ended => break ended.map(|_| ()),
            }
        };
        self.context = outside;
        for (name, value) in names.iter().zip(before.drain(..)) {
            self.write(*name, value);
        }
        self.spare_arguments.push(before);
        result
    }
}

fn range(bounds: &[Val<'_>]) -> Step<(i64, i64, i64)> {
    let mut numbers = Vec::new();
    for bound in bounds.iter().filter(|_| bounds.len() <= 3) {
        let Some(number) = leading_integer(bound).filter(|number| i32::try_from(*number).is_ok()) else {
            fatal!("{bound} is not an integer that RANGE can use")
        };
        numbers.push(number);
    }
    let (start, stop, step) = match numbers[..] {
        [stop] => (0, stop, 0),
        [start, stop] => (start, stop, 0),
        [start, stop, step] => (start, stop, step),
        _ => (0, 0, 0),
    };
    let towards_stop = if start > stop { -1 } else { 1 };
    let step = if step == 0 { towards_stop } else { step };
    if start != stop && step.signum() != towards_stop {
        fatal!("RANGE never gets from {start} to {stop} in steps of {step}");
    }
    Ok((start, stop, step))
}
