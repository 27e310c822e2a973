//! `cmtune graph`, and the tree behind the Targets tab.

use std::path::Path;
use std::sync::Arc;

use cmtune::analysis::targets::{Direction, Filter, Fold, Index, Tree, path, unfolded};
use cmtune::model::{Edge, EdgeKind, Graph, Target, TargetId, TargetKind};
use serde_json::json;

use super::generate::FILES;
use crate::support::*;

const RING: &str = r#"cmake_minimum_required(VERSION 3.20)
project(ring C)
add_library(left STATIC a.c)
add_library(right STATIC b.c)
add_library(ring::left ALIAS left)
target_link_libraries(left PUBLIC right)
target_link_libraries(right PRIVATE left [[-lodd"name\n<b>&amp]])
add_executable(app main.c)
target_link_libraries(app PRIVATE ring::left)
add_custom_target(prepare)
add_dependencies(app prepare right)
add_executable(ring_test EXCLUDE_FROM_ALL main.c)
target_link_libraries(ring_test PRIVATE right)
"#;

fn ring() -> Project {
    let project = Project::new(&format!("{RING}{FILES}"));
    project.configure(&[]).ok();
    project
}

#[test]
fn trees_show_kinds_lines_and_cycles() {
    let project = ring();
    let expected = r#"app (executable)  CMakeLists.txt:8
└─ left (static)  private  CMakeLists.txt:9
   └─ right (static)  public  CMakeLists.txt:6
      ├─ left (static)  private  CMakeLists.txt:7  (cycle)
      └─ -lodd"name\n<b>&amp  public  CMakeLists.txt:7
"#;
    assert_eq!(project.cmtune(&["graph", "app", "--hide", "order"]).ok().stdout, expected);
    project
        .cmtune(&["graph", "app"])
        .ok()
        .says("├─ prepare (utility)  order  CMakeLists.txt:11")
        .says("(see above)");
    let dependants = project
        .cmtune(&["graph", "right", "--dependants", "--depth", "1", "--hide", "tests", "--json"])
        .ok()
        .json();
    let edges = dependants["edges"]
        .as_array()
        .unwrap()
        .iter()
        .map(|edge| json!([edge["from"], edge["kind"], edge["line"]]));
    assert_eq!(edges.collect::<Vec<_>>(), [json!(["app", "order", 11]), json!(["left", "public", 6])]);
    assert_eq!(dependants["targets"]["left"]["aliases"], json!(["ring::left"]));
    let listed = project.cmtune(&["graph", "--type", "static", "--search", "RING", "--depth", "0"]).ok();
    assert_eq!(
        listed.says("1 target; the default build compiles 3 sources").stdout,
        "left (static)  CMakeLists.txt:3\n"
    );
}

#[test]
fn why_prefers_links_to_build_order() {
    let project = ring();
    let steps = project.cmtune(&["graph", "app", "--why", "right"]).ok().stdout;
    assert_eq!(
        steps.lines().skip(1).map(|line| line.split_whitespace().nth(1).unwrap()).collect::<Vec<_>>(),
        ["left", "right"]
    );
    project.cmtune(&["graph", "app", "--why", "prepare"]).ok().says("order");
    project.cmtune(&["graph", "ring::left", "--why", "app"]).exits(1).says("left does not depend on app");
    project.cmtune(&["graph", "app", "--why", "rigt"]).exits(2).says("did you mean `right`");
}

#[test]
fn odd_names_stay_text_in_drawings() {
    let project = ring();
    // Graphviz draws this label as the name was written.
    project.cmtune(&["graph", "--format", "dot"]).ok().says(r#"[label="-lodd\"name\\n<b>&amp;amp","#);
    let mermaid = project.cmtune(&["graph", "right", "--format", "mermaid", "--depth", "1"]).ok().stdout;
    let expected = r#"flowchart LR
  n0["right"]
  n1["left"]
  n2>"-lodd#34;name#92;n#60;b#62;#38;amp"]
  n0 -->|private| n1
  n0 -->|public| n2
"#;
    assert_eq!(mermaid, expected);
}

/// Each target links the next. They are spread over `lib/even` and `lib/odd`.
fn chain(length: u32) -> Index {
    let name = |number: u32| Arc::<str>::from(format!("t{number}"));
    let targets = (0..length).map(|number| {
        let directory = Path::new(["/s/lib/even", "/s/lib/odd"][number as usize % 2]);
        let next = (number + 1 < length)
            .then(|| Edge::new(name(number + 1), Some(TargetId(number + 1)), EdgeKind::Public));
        Target {
            edges: Vec::from_iter(next).into(),
            ..Target::new(name(number), TargetKind::StaticLibrary, directory.into())
        }
    });
    Index::new(Arc::new(Graph::new(String::new(), targets.collect())), Path::new("/s"))
}

#[test]
fn folds_outlive_the_graph() {
    let mut tree = Tree::default();
    tree.by_directory = true;
    for name in ["lib", "even", "t2"] {
        let rows = tree.rows(&chain(4));
        tree.set_open(rows.iter().find(|row| *row.name == *name).unwrap().key, true);
    }
    let rows = tree.rows(&chain(5)).into_iter().map(|row| format!("{}{}", " ".repeat(row.depth), row.name));
    assert_eq!(rows.collect::<Vec<_>>(), ["lib", " even", "  t0", "  t2", "   t3", "  t4", " odd"]);
}

#[test]
fn a_very_long_chain_is_walked_without_recursion() {
    let index = chain(50_000);
    let rows = unfolded(&index, &[TargetId(49_999)], Direction::Dependants, &Filter::default(), usize::MAX);
    assert_eq!(rows.last().map(|row| (row.depth, row.fold)), Some((49_999, Fold::Leaf)));
    assert_eq!(path(index.graph(), TargetId(0), "t49999").unwrap().len(), 49_999);
}
