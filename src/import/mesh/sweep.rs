//! Triangulation of a polygon with holes by a plane sweep, in O(n log n) time.
//!
//! This is decomposition into monotone polygons (de Berg et al., "Computational Geometry", chapter 3),
//! with each piece triangulated during the same sweep. A horizontal line moves up through the vertices. The
//! *active* edges are those that it crosses. By the even-odd rule, they are alternately a left and a right
//! boundary of the interior.
//!
//! ```text
//!      \                     /
//!   - - \ - - - - - - - - - / - -   sweep line
//!        \      .--c       /
//!         \   b'    `-.   /         the left edge's chain is a, b, c
//!          \ /         `-d          the right edge's chain is d, c
//!           a   triangulated
//! ```
//!
//! Each active edge holds a *chain*: the border of the triangulated area, from the edge's start to the latest
//! vertex between the two boundaries. A new vertex forms triangles with as much of a chain as it can see.

use crate::math::DVec2;
use std::cmp::Ordering;

/// A vertex, numbered in sweep order.
type Vertex = u32;

/// The edges cross each other too often to be repaired in linear time.
pub(super) struct TooManyCrossings;

/// Triangulates the area that `edges` enclose. Edges and triangles are indices into `points`, which are finite.
///
/// Rings may touch and may have either winding. An edge that crosses another is rerouted through a nearby vertex.
/// The triangles have no particular winding.
pub(super) fn triangulate(
    points: &[DVec2],
    edges: impl Iterator<Item = [u32; 2]>,
) -> Result<Vec<[u32; 3]>, TooManyCrossings> {
    let (sorted, vertex_of_point) = sort_and_merge(points);
    let mut edges: Vec<[Vertex; 2]> = edges
        .map(|edge| edge.map(|point| vertex_of_point[point as usize]))
        .filter(|[a, b]| a != b)
        .map(|[a, b]| [a.min(b), a.max(b)])
        .collect();
    edges.sort_unstable();

    let mut sweep = Sweep {
        positions: sorted.iter().map(|&point| points[point as usize]).collect(),
        active: ActiveEdges::default(),
        ending_counts: vec![0; sorted.len()],
        reroutes_left: edges.len() + 64,
        triangles: Vec::with_capacity(points.len()),
    };
    for &[_, end] in &edges {
        sweep.ending_counts[end as usize] += 1;
    }
    let mut edges = edges.into_iter().peekable();
    let mut ends = Vec::new();
    for vertex in 0..sorted.len() as Vertex {
        ends.clear();
        while let Some([_, end]) = edges.next_if(|&[start, _]| start == vertex) {
            ends.push(end);
        }
        sweep.remove_edges(vertex, &mut ends)?;
        sweep.insert_edges(vertex, &mut ends);
    }
    for vertex in sweep.triangles.as_flattened_mut() {
        *vertex = sorted[*vertex as usize];
    }
    Ok(sweep.triangles)
}

/// Returns one point for each distinct position, sorted by y and then x, and each point's index in that list.
fn sort_and_merge(points: &[DVec2]) -> (Vec<u32>, Vec<Vertex>) {
    let mut order: Vec<u32> = (0..points.len() as u32).collect();
    order.sort_by(|&a, &b| {
        // Adding zero turns -0 into 0.
        let [a, b] = [a, b].map(|point| points[point as usize] + 0.0);
        a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x))
    });
    let mut sorted = Vec::new();
    let mut vertex_of_point = vec![0; points.len()];
    for equal in order.chunk_by(|&a, &b| points[a as usize] == points[b as usize]) {
        for &point in equal {
            vertex_of_point[point as usize] = sorted.len() as Vertex;
        }
        sorted.push(equal[0]);
    }
    (sorted, vertex_of_point)
}

struct Edge {
    start: Vertex,
    end: Vertex,
    /// Whether the interior is on its right.
    is_left_boundary: bool,
    chain: Vec<Vertex>,
}

struct Sweep {
    positions: Vec<DVec2>,
    active: ActiveEdges,
    /// For each vertex, the number of edges that end there.
    ending_counts: Vec<u32>,
    reroutes_left: usize,
    triangles: Vec<[Vertex; 3]>,
}

/// Twice the signed area of a triangle. It is positive if `c` is to the left of the line from `a` to `b`.
fn orientation(positions: &[DVec2], triangle: [Vertex; 3]) -> f64 {
    let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
    (b - a).perp_dot(c - a)
}

impl Sweep {
    /// Removes the edges that end at `vertex`, and leaves the cursor where they were.
    ///
    /// An edge that touches the vertex, or is on the wrong side of it, is split there: its end is added to `ends`.
    fn remove_edges(
        &mut self,
        vertex: Vertex,
        ends: &mut Vec<Vertex>,
    ) -> Result<(), TooManyCrossings> {
        let positions = &self.positions;
        let side = |edge: &Edge| orientation(positions, [edge.start, edge.end, vertex]);
        self.active.seek(|edge| side(edge) < 0.0);

        let mut missing = self.ending_counts[vertex as usize];
        // Where edges cross, the binary search can miss. The search then widens to each side in turn.
        let mut widen = Side::Right;
        loop {
            let from = if self
                .active
                .peek(Side::Left)
                .is_some_and(|it| side(it) >= 0.0)
            {
                Side::Left
            } else if self
                .active
                .peek(Side::Right)
                .is_some_and(|it| side(it) <= 0.0)
            {
                Side::Right
            } else if missing > 0 {
                widen = widen.opposite();
                widen
            } else {
                return Ok(());
            };
            let Some(edge) = self.active.remove(from) else {
                continue;
            };
            let pairs = edge.chain.windows(2);
            self.triangles
                .extend(pairs.map(|pair| [pair[0], pair[1], vertex]));
            if edge.end == vertex {
                missing -= 1;
            } else {
                self.reroutes_left = self.reroutes_left.checked_sub(1).ok_or(TooManyCrossings)?;
                ends.push(edge.end);
            }
        }
    }

    /// Extends the neighbours' chains to `vertex`, and inserts an edge from it to each of `ends`.
    fn insert_edges(&mut self, vertex: Vertex, ends: &mut [Vertex]) {
        let is_inside_on_left = self.extend_chain(Side::Left, vertex);
        self.extend_chain(Side::Right, vertex);

        // Sort from left to right. The key rises from -1 to 1 as the direction goes from -x to +x.
        let key = |end: Vertex| {
            let direction = self.positions[end as usize] - self.positions[vertex as usize];
            direction.x / direction.abs().element_sum()
        };
        ends.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        let mut is_left_boundary = !is_inside_on_left;
        for &mut end in ends {
            self.active.insert(Edge {
                start: vertex,
                end,
                is_left_boundary,
                chain: vec![vertex],
            });
            is_left_boundary = !is_left_boundary;
        }
    }

    /// If the interior lies between `vertex` and the nearest edge on one side, adds the vertex to that edge's
    /// chain, cuts off the ears that this makes, and returns true.
    fn extend_chain(&mut self, side: Side, vertex: Vertex) -> bool {
        let neighbour = self.active.peek(side);
        let Some(edge) = neighbour.filter(|edge| edge.is_left_boundary == (side == Side::Left))
        else {
            return false;
        };
        let convex = match side {
            Side::Left => Ordering::Greater,
            Side::Right => Ordering::Less,
        };
        while let [.., a, b] = edge.chain[..]
            && orientation(&self.positions, [a, b, vertex]).partial_cmp(&0.0) == Some(convex)
        {
            self.triangles.push([a, b, vertex]);
            edge.chain.pop();
        }
        edge.chain.push(vertex);
        true
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

impl Side {
    fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}

/// The active edges from left to right, with a cursor between two of them.
///
/// They are stored in blocks, none of them empty, so that an insertion moves only a few.
#[derive(Default)]
struct ActiveEdges {
    blocks: Vec<Vec<Edge>>,
    /// The cursor is before `blocks[block][index]`. The index may be the block's length.
    block: usize,
    index: usize,
}

impl ActiveEdges {
    const MAX_BLOCK_LEN: usize = 256;

    /// Moves the cursor to just after the edges for which `is_left` holds, by binary search.
    fn seek(&mut self, is_left: impl Fn(&Edge) -> bool) {
        let blocks_before = self.blocks.partition_point(|block| is_left(&block[0]));
        self.block = blocks_before.saturating_sub(1);
        let block = self.blocks.get(self.block);
        self.index = block.map_or(0, |block| block.partition_point(is_left));
    }

    /// The block and the index of the edge next to the cursor.
    fn locate(&self, side: Side) -> Option<(usize, usize)> {
        match side {
            Side::Left if self.index > 0 => Some((self.block, self.index - 1)),
            Side::Left => {
                let block = self.block.checked_sub(1)?;
                Some((block, self.blocks[block].len() - 1))
            }
            Side::Right if self.index < self.blocks.get(self.block)?.len() => {
                Some((self.block, self.index))
            }
            Side::Right => (self.block + 1 < self.blocks.len()).then_some((self.block + 1, 0)),
        }
    }

    fn peek(&mut self, side: Side) -> Option<&mut Edge> {
        let (block, index) = self.locate(side)?;
        Some(&mut self.blocks[block][index])
    }

    fn remove(&mut self, side: Side) -> Option<Edge> {
        (self.block, self.index) = self.locate(side)?;
        let edge = self.blocks[self.block].remove(self.index);
        if self.blocks[self.block].is_empty() {
            self.blocks.remove(self.block);
            if self.block > 0 {
                self.block -= 1;
                self.index = self.blocks[self.block].len();
            }
        }
        Some(edge)
    }

    /// Inserts an edge to the left of the cursor.
    fn insert(&mut self, edge: Edge) {
        if self.blocks.is_empty() {
            self.blocks.push(Vec::new());
        }
        let block = &mut self.blocks[self.block];
        block.insert(self.index, edge);
        self.index += 1;
        if block.len() > Self::MAX_BLOCK_LEN {
            let half = block.len() / 2;
            let second_half = block.split_off(half);
            self.blocks.insert(self.block + 1, second_half);
            if self.index > half {
                self.block += 1;
                self.index -= half;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn triangulate_rings(rings: &[Vec<DVec2>]) -> Result<Vec<[DVec2; 3]>, TooManyCrossings> {
        let points = rings.concat();
        let mut edges = Vec::new();
        for ring in rings {
            let first = edges.len() as u32;
            let len = ring.len() as u32;
            edges.extend((0..len).map(|index| [first + index, first + (index + 1) % len]));
        }
        let triangles = triangulate(&points, edges.into_iter())?.into_iter();
        Ok(triangles
            .map(|triangle| triangle.map(|point| points[point as usize]))
            .collect())
    }

    fn area(triangles: &[[DVec2; 3]]) -> f64 {
        let doubled = triangles.iter().map(|&[a, b, c]| (b - a).perp_dot(c - a));
        doubled.map(f64::abs).sum::<f64>() / 2.0
    }

    fn rectangle(x: f64, y: f64, width: f64, height: f64) -> Vec<DVec2> {
        let corners = [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)];
        corners.map(|(dx, dy)| DVec2::new(x + dx, y + dy)).into()
    }

    #[test]
    fn a_star_shaped_polygon_is_covered_exactly() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in (3..200).chain([20_000]) {
            let vertex = |index: usize| {
                let angle = std::f64::consts::TAU * index as f64 / len as f64;
                DVec2::from_angle(angle) * (0.1 + rng.f64())
            };
            let ring: Vec<DVec2> = (0..len).map(vertex).collect();
            let sectors: Vec<_> = (0..len)
                .map(|index| [DVec2::ZERO, ring[index], ring[(index + 1) % len]])
                .collect();
            let triangles = triangulate_rings(&[ring]).ok().unwrap();
            assert_eq!(triangles.len(), len - 2);
            assert!((area(&triangles) - area(&sectors)).abs() < 1e-9, "{len}");
        }
    }

    #[test]
    fn holes_may_touch_each_other_and_the_outer_ring() {
        let mut rng = fastrand::Rng::with_seed(2);
        for side in (1..12).cycle().take(300).chain([300]) {
            let size = f64::from(side);
            let mut rings = vec![rectangle(0.0, 0.0, size, size)];
            for cell in (0..side * side).filter(|_| rng.bool()) {
                let [x, y] = [cell % side, cell / side].map(f64::from);
                rings.push(rectangle(x, y, 1.0, 1.0));
            }
            let shear = f64::from(rng.i8(-1..=1));
            for point in rings.iter_mut().flatten() {
                point.y += shear * point.x;
            }
            let triangles = triangulate_rings(&rings).ok().unwrap();
            assert_eq!(area(&triangles), size * size - (rings.len() - 1) as f64);
        }
    }

    #[test]
    fn a_small_crossing_changes_the_area_only_near_it() {
        let mut ring = rectangle(0.0, 0.0, 100.0, 100.0);
        let twist = [(50.1, 100.0), (49.9, 100.1), (50.1, 100.1), (49.9, 100.0)];
        ring.splice(3..3, twist.map(DVec2::from));
        let triangles = triangulate_rings(&[ring]).ok().unwrap();
        assert!((area(&triangles) - 10_000.0).abs() < 10.0);
    }

    #[test]
    fn the_output_for_random_rings_is_linear_in_size() {
        let mut rng = fastrand::Rng::with_seed(3);
        for len in (3..40).cycle().take(2000).chain([50_000]) {
            let grid = rng.u32(2..1000);
            let mut coordinate = || f64::from(rng.u32(..grid));
            let ring = (0..len).map(|_| DVec2::new(coordinate(), coordinate()));
            match triangulate_rings(&[ring.collect()]) {
                Ok(triangles) => assert!(triangles.len() <= 3 * len + 128),
                Err(TooManyCrossings) => assert!(len > 10),
            }
        }
    }
}
