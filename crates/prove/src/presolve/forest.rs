//! Connected components of variables, by union–find.

pub struct Forest {
    parent: Vec<u32>,
    size: Vec<u32>,
}

impl Forest {
    pub fn new(variables: usize) -> Self {
        Self { parent: (0..variables as u32).collect(), size: vec![0; variables] }
    }

    /// The number of variables in a root's component: 0 for a variable that has not occurred.
    pub fn size(&self, root: u32) -> u32 {
        self.size[root as usize]
    }

    pub fn root(&mut self, mut node: u32) -> u32 {
        while self.parent[node as usize] != node {
            self.parent[node as usize] = self.parent[self.parent[node as usize] as usize];
            node = self.parent[node as usize];
        }
        node
    }

    /// Puts the variables in one component, and returns its root.
    pub fn join(&mut self, variables: impl Iterator<Item = u32>) -> Option<u32> {
        variables.fold(None, |joined, variable| {
            let root = self.root(variable) as usize;
            self.size[root] = self.size[root].max(1);
            let other = joined.map_or(root, |other: u32| other as usize);
            let (small, large) =
                if self.size[root] < self.size[other] { (root, other) } else { (other, root) };
            if small != large {
                self.parent[small] = large as u32;
                self.size[large] += self.size[small];
            }
            Some(large as u32)
        })
    }
}
