//! Random overlays, nodes and whole scenes.

use super::Generator;
use kawara::math::DVec2;
use kawara::scene::{Figure, Overlay, Part, Place, Text, Viewport};
use kawara::{Node, Scene};
use std::sync::Arc;

impl Generator {
    fn place(&mut self) -> Place {
        let places = [
            Place::picture(self.pair().abs() / 2.0),
            Place::on_node(self.maybe(Self::id), self.vector()),
        ];
        self.pick(places).moved(self.pair() * 5.0)
    }

    pub fn overlay(&mut self) -> Overlay {
        let colour = self.colour();
        let size = DVec2::new(self.up_to(30.0), self.up_to(30.0));
        let figure = match self.rng.u8(..4) {
            0 => Figure::Rectangle { size, colour },
            1 => Figure::Line {
                to: self.place(),
                width: self.up_to(4.0),
                colour,
            },
            2 => Figure::Image {
                image: self.image().into(),
                size: self.pick([Some(size), None]),
                tint: colour,
            },
            _ => Figure::Text(Text {
                size: self.up_to(20.0).min(99.0) as f32,
                padding: self.up_to(4.0) as f32,
                wrap: self.maybe(|random| random.up_to(30.0) as f32),
                background: colour,
                ..Text::new(self.words())
            }),
        };
        Overlay {
            place: self.place(),
            align: self.pair() / 2.0,
            figure,
        }
    }

    fn node(&mut self) -> Node {
        Node {
            name: String::new(),
            transform: self.transform(),
            parts: self.list(2, |random| Part::new(random.mesh(), random.material())),
            particles: self.maybe(Self::particles).map(Box::new),
            emitter: self.one_in(8).then(|| self.emitter().into()),
            terrain: self.maybe(Self::terrain).flatten().map(Arc::new),
            camera: self.maybe(Self::camera).map(Box::new),
            light: self.maybe(Self::light).map(Box::new),
            rig: self.maybe(Self::rig).map(Box::new),
            label: self.one_in(8).then_some(7),
            hidden: self.one_in(16),
            robot: None,
        }
    }

    /// A scene, posed at a random time. Its ids come from another scene, so an id may refer to no
    /// node, to a later node, or to the node that holds it.
    pub fn scene(&mut self) -> Scene {
        let mut scene = Scene::new();
        scene.axes = self.axes();
        for node in [vec![self.node()], self.list(5, Self::node)].concat() {
            scene.add_under(self.id(), node);
        }
        scene.animations = self.list(2, Self::animation);
        scene.overlays = self.list(1, Self::overlay);
        scene.viewports = self.list(2, |random| Viewport {
            camera: random.id(),
            corner: random.pair(),
            size: random.pair(),
        });
        if self.one_in(6) {
            scene.insert(self.id(), scene.clone());
        }
        scene.set_time(self.number());
        scene
    }
}
