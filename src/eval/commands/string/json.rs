//! `string(JSON ...)`.

use serde_json::Value as Json;

use crate::eval::machine::{Machine, Step, fail, unmodelled};
use crate::eval::number::whole_integer;
use crate::eval::value::Val;

/// Why there is no result: the text for the error variable, and how much of the path was good.
type Problem = (String, usize);

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let (out, error_variable, action, text, path) = match *args {
        [out, word, variable, action, text, ref path @ ..] if word.is("ERROR_VARIABLE") => {
            (out, Some(variable), action, text, path)
        }
        [out, action, text, ref path @ ..] if !action.is("ERROR_VARIABLE") => (out, None, action, text, path),
        _ => fail!("JSON needs a variable, an action and a text"),
    };
    m.toil(text.len() / 8);
    let result = match parse(text)? {
        Some(mut document) => act(m, action, &mut document, path)?,
        None => Err(("the text is not JSON".into(), 0)),
    };
    match (result, error_variable) {
        (Ok(value), _) => {
            error_variable.into_iter().for_each(|variable| m.set(variable, "NOTFOUND"));
            m.set(out, value);
        }
        (Err((problem, depth)), Some(variable)) => {
            m.set(variable, problem);
            m.set(out, bstr::join("-", path[..depth].iter().map(|key| key.text).chain([&b"NOTFOUND"[..]])));
        }
        (Err((problem, _)), None) => fail!("JSON {action}: {problem}"),
    }
    Ok(())
}

fn parse(text: Val<'_>) -> Step<Option<Json>> {
    match serde_json::from_slice::<Json>(&text) {
        Ok(mut document) => {
            document.sort_all_objects();
            Ok(Some(document))
        }
        Err(_)
            if !text.trim_ascii_start().starts_with(b"{")
                && !text.contains(&b'[')
                && !text.contains(&b'"') =>
        {
            Ok(None)
        }
        Err(error) if error.is_eof() => Ok(None),
        Err(_) => unmodelled!("the text is not strict JSON, which CMake may still accept"),
    }
}

fn act(
    m: &mut Machine<'_>,
    action: Val<'_>,
    document: &mut Json,
    args: &[Val<'_>],
) -> Step<Result<String, Problem>> {
    let operands = match action.text {
        b"GET" | b"TYPE" | b"LENGTH" => 0,
        b"MEMBER" | b"REMOVE" | b"EQUAL" => 1,
        b"SET" => 2,
        _ => unmodelled!("JSON {action} is not modelled"),
    };
    let Some((path, operands)) = args.len().checked_sub(operands).map(|length| args.split_at(length)) else {
        return Ok(Err(("an argument is missing".into(), 0)));
    };
    let mut node = &mut *document;
    for (depth, key) in path.iter().enumerate() {
        node = match child(node, *key) {
            Some(child) => child,
            None => return Ok(Err((format!("there is no element {key}"), depth + 1))),
        };
    }
    let index = operands.first().and_then(|index| usize::try_from(whole_integer(index)?).ok());
    let unfit = |depth| Ok(Err(("the element does not allow this".into(), depth)));
    let value = match (action.text, node) {
        (b"GET", Json::Null) => String::new(),
        (b"GET", Json::Bool(on)) => if *on { "ON" } else { "OFF" }.into(),
        (b"GET", Json::String(text)) => std::mem::take(text),
        (b"GET", node) => write(m, node),
        (b"TYPE", node) => type_name(node).into(),
        (b"LENGTH", Json::Array(items)) => items.len().to_string(),
        (b"LENGTH", Json::Object(members)) => members.len().to_string(),
        (b"MEMBER", Json::Object(members)) => match index.and_then(|index| members.keys().nth(index)) {
            Some(name) => name.clone(),
            None => return unfit(path.len() + 1),
        },
        (b"EQUAL", node) => match parse(operands[0])? {
            Some(other) => if *node == other { "ON" } else { "OFF" }.into(),
            None => return unfit(0),
        },
        (b"REMOVE" | b"SET", node) => {
            let new = operands.get(1).map(|text| parse(*text)).transpose()?;
            match (node, new, index) {
                (Json::Object(members), None, _) => drop(members.shift_remove(&*operands[0].lossy())),
                (Json::Object(members), Some(Some(new)), _) => {
                    drop(members.insert(operands[0].lossy().into(), new))
                }
                (Json::Array(items), None, Some(index)) if index < items.len() => drop(items.remove(index)),
                (Json::Array(items), Some(Some(new)), Some(index)) if index < items.len() => {
                    items[index] = new
                }
                (Json::Array(items), Some(Some(new)), Some(_)) => items.push(new),
                _ => return unfit(path.len()),
            }
            write(m, document)
        }
        _ => return unfit(path.len()),
    };
    Ok(Ok(value))
}

fn child<'j>(node: &'j mut Json, key: Val<'_>) -> Option<&'j mut Json> {
    match node {
        Json::Object(members) => members.get_mut(&*key.lossy()),
        Json::Array(items) => items.get_mut(usize::try_from(whole_integer(&key)?).ok()?),
        _ => None,
    }
}

fn type_name(node: &Json) -> &'static str {
    match node {
        Json::Null => "NULL",
        Json::Bool(_) => "BOOLEAN",
        Json::Number(_) => "NUMBER",
        Json::String(_) => "STRING",
        Json::Array(_) => "ARRAY",
        Json::Object(_) => "OBJECT",
    }
}

fn write(m: &mut Machine<'_>, node: &mut Json) -> String {
    node.sort_all_objects();
    layout(m, node, "")
}

/// CMake's layout: members on lines of their own, and short arrays of plain values on one line.
fn layout(m: &mut Machine<'_>, node: &Json, indent: &str) -> String {
    let inner = format!("{indent}  ");
    let is_nested = |node: &Json| {
        node.as_array().is_some_and(|items| !items.is_empty())
            || node.as_object().is_some_and(|members| !members.is_empty())
    };
    let lines = |parts: Vec<String>| format!("\n{inner}{}\n{indent}", parts.join(&format!(",\n{inner}")));
    match node {
        Json::Array(items) if is_nested(node) => {
            let parts: Vec<_> = items.iter().map(|item| layout(m, item, &inner)).collect();
            let line = format!("[ {} ]", parts.join(", "));
            if line.len() < 74 && items.len() < 25 && !items.iter().any(is_nested) {
                line
            } else {
                format!("[{}]", lines(parts))
            }
        }
        Json::Object(members) if is_nested(node) => {
            let parts = members.iter().map(|(name, value)| match layout(m, value, &inner) {
                text if text.contains('\n') => format!("{} : \n{inner}{text}", Json::from(&**name)),
                text => format!("{} : {text}", Json::from(&**name)),
            });
            format!("{{{}}}", lines(parts.collect()))
        }
        _ => {
            if node.is_f64() {
                m.unknown("the digits that string(JSON) prints for a fraction are not modelled");
            }
            node.to_string()
        }
    }
}
