//! A list of short texts in two allocations, since a large plan has such lists for each of its objects.

#[derive(Clone, Default)]
pub struct TextList {
    /// The texts, end to end.
    joined: String,
    ends: Vec<u32>,
}

impl TextList {
    pub fn with_capacity(texts: usize, bytes: usize) -> TextList {
        TextList { joined: String::with_capacity(bytes), ends: Vec::with_capacity(texts) }
    }

    pub fn of(texts: &[&str]) -> TextList {
        let mut list = TextList::with_capacity(texts.len(), texts.iter().map(|it| it.len()).sum());
        texts.iter().for_each(|text| list.push(text));
        list
    }

    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len() as u32);
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        let mut start = 0;
        self.ends.iter().map(move |&end| {
            self.joined
                .get(std::mem::replace(&mut start, end as usize)..end as usize)
                .unwrap_or_default()
        })
    }
}
