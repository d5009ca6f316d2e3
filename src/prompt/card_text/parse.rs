//! Parses a card's text into plain text, macros and template code. Any text parses, in time that follows its length.

use std::collections::HashMap;
use std::ops::Range;

/// Macros and blocks that are nested deeper than this count as code.
pub const MAX_NESTING: usize = 16;

/// The blocks that hide the rest of the text when their end is missing, since showing it could show every branch.
const CONDITIONALS: &[&str] = &["if", "when", "unless", "each"];

#[derive(Clone, Debug)]
pub enum Node<'a> {
    Text(&'a str),
    Macro(Macro<'a>),
    /// A script, or an EJS or Jinja tag together with all that it controls.
    Code,
}

#[derive(Clone, Debug, Default)]
pub struct Macro<'a> {
    /// In lower case, with its leading `#`, `/` or `:`.
    pub name: String,
    /// The name as written, with the space in front of it.
    pub written: &'a str,
    /// All that follows the name, the separator included.
    pub rest: Vec<Node<'a>>,
    /// Its position in the text, so that two macros that look alike get different random numbers.
    pub place: usize,
    /// If it opens a block, how many of the following nodes are inside.
    pub span: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Open,
    Close,
    Name(&'static str),
    Code,
    /// A `{{` that nothing closes.
    Stray,
}

pub fn parse(text: &str) -> Vec<Node<'_>> {
    let slice = |range: Range<usize>| text.get(range).filter(|text| !text.is_empty()).map(Node::Text);
    let (mut nodes, mut outer, mut end) = (Vec::new(), Vec::new(), 0);
    for (mark, range) in marks(text).into_iter().filter(|(mark, _)| *mark != Mark::Stray) {
        nodes.extend(slice(end..range.start));
        end = range.end;
        match mark {
            Mark::Open => outer.push(std::mem::take(&mut nodes)),
            Mark::Close => {
                let body = std::mem::replace(&mut nodes, outer.pop().unwrap_or_default());
                nodes.push(if outer.len() < MAX_NESTING { Node::Macro(Macro::new(body, end)) } else { Node::Code });
            }
            Mark::Name(name) => nodes.push(Node::Macro(Macro { name: name.into(), ..Macro::default() })),
            Mark::Code | Mark::Stray => nodes.push(Node::Code),
        }
    }
    nodes.extend(slice(end..text.len()));
    pair_blocks(&mut nodes);
    nodes
}

fn marks(text: &str) -> Vec<(Mark, Range<usize>)> {
    const NAMES: [(&str, &str); 3] = [("<user>", "user"), ("<char>", "char"), ("<bot>", "char")];
    if memchr::memchr2(b'{', b'<', text.as_bytes()).is_none() {
        return Vec::new();
    }
    let lower = text.to_ascii_lowercase();
    let code = super::code::Finder::new(&lower);
    let (mut marks, mut open, mut at) = (Vec::<(Mark, Range<usize>)>::new(), Vec::new(), 0);
    while let Some(skipped) = lower.as_bytes().get(at..).and_then(|rest| memchr::memchr3(b'{', b'}', b'<', rest)) {
        at += skipped;
        let rest = lower.get(at..).unwrap_or_default();
        let (mark, length) = if rest.starts_with("{{") && !rest.starts_with("{{{") {
            open.push(marks.len());
            (Mark::Stray, 2)
        } else if rest.starts_with("}}")
            && let Some(opening) = open.pop()
        {
            marks[opening].0 = Mark::Open;
            (Mark::Close, 2)
        } else if let Some((tag, name)) = NAMES.into_iter().find(|(tag, _)| rest.starts_with(tag)) {
            (Mark::Name(name), tag.len())
        } else if let Some(end) = code.end_of(at) {
            (Mark::Code, end - at)
        } else {
            at += 1;
            continue;
        };
        marks.push((mark, at..at + length));
        at += length;
    }
    marks
}

impl<'a> Macro<'a> {
    fn new(mut body: Vec<Node<'a>>, place: usize) -> Self {
        let mut written = "";
        if let Some(Node::Text(text)) = body.first_mut() {
            let start = text.trim_start();
            let length = match start.trim_end() {
                "///" => 3,
                comment if comment.starts_with("//") => 2,
                _ => {
                    let ends_name = |(at, c): &(usize, char)| *at > 0 && (*c == ':' || c.is_whitespace());
                    start.char_indices().find(ends_name).map_or(start.len(), |(at, _)| at)
                }
            };
            (written, *text) = text.split_at(text.len() - start.len() + length);
        }
        pair_blocks(&mut body);
        Self { name: written.trim().to_ascii_lowercase(), written, rest: body, place, span: None }
    }

    /// The name that the start and the end of a block share.
    pub fn block_name(&self) -> &str {
        let name = if self.name == "//" { "//" } else { self.name.strip_prefix(['#', '/']).unwrap_or(&self.name) };
        if name == "if_pure" { "if" } else { name }
    }

    /// What follows the name and its separator, which is a space, `:` or `::`.
    pub fn argument(&self) -> Vec<Node<'a>> {
        let mut nodes = self.rest.clone();
        if let Some(Node::Text(text)) = nodes.first_mut() {
            let start = text.trim_start();
            *text = start.strip_prefix("::").or(start.strip_prefix(':')).unwrap_or(start);
        }
        nodes
    }

    fn can_open_block(&self) -> bool {
        match self.name.as_str() {
            "//" | "comment" => self.rest.iter().all(|node| matches!(node, Node::Text(text) if text.trim().is_empty())),
            // `{{if a::b}}` holds its own content.
            "if" => split(&self.argument(), "::").len() == 1,
            _ => true,
        }
    }
}

/// Gives each macro that opens a block its span. RisuAI ends any block with `{{/}}`.
fn pair_blocks(nodes: &mut [Node]) {
    let is_closer = |call: &Macro| call.name.starts_with('/') && call.name != "//";
    let mut open_by_name: HashMap<&str, Vec<usize>> = HashMap::new();
    let (mut open_with_sign, mut spans) = (Vec::new(), HashMap::new());
    for (at, node) in nodes.iter().enumerate() {
        let Node::Macro(call) = node else { continue };
        if is_closer(call) {
            let open = match call.block_name() {
                "" => &mut open_with_sign,
                name => open_by_name.entry(name).or_default(),
            };
            let start = std::iter::from_fn(|| open.pop()).find(|start| !spans.contains_key(start));
            spans.extend(start.map(|start| (start, at - start - 1)));
        } else if call.can_open_block() {
            open_by_name.entry(call.block_name()).or_default().push(at);
            open_with_sign.extend(call.name.starts_with('#').then_some(at));
        }
    }
    for start in CONDITIONALS.iter().filter_map(|name| open_by_name.get(name)).flatten() {
        // `{{when}}` alone is a placeholder like any other.
        if matches!(&nodes[*start], Node::Macro(call) if call.name == "if" || call.name.starts_with('#')) {
            spans.entry(*start).or_insert(nodes.len());
        }
    }
    for (start, span) in spans {
        if let Node::Macro(call) = &mut nodes[start] {
            call.span = Some(span);
        }
    }
}

/// Splits at each separator in the text itself, never at one that a macro gives. A backslash escapes a comma.
pub fn split<'a>(nodes: &[Node<'a>], separator: &str) -> Vec<Vec<Node<'a>>> {
    let (mut parts, mut current) = (Vec::new(), Vec::new());
    for node in nodes {
        let Node::Text(mut text) = *node else {
            current.push(node.clone());
            continue;
        };
        while let Some((before, after)) = text.split_once(separator) {
            match before.strip_suffix('\\').filter(|_| separator == ",") {
                Some(unescaped) => current.extend([Node::Text(unescaped), Node::Text(",")]),
                None => {
                    current.push(Node::Text(before));
                    parts.push(std::mem::take(&mut current));
                }
            }
            text = after;
        }
        current.push(Node::Text(text));
    }
    parts.push(current);
    parts
}
