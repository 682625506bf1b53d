import gc
import weakref

from gloam import lang as gl
from gloam.core.types import F32, Type
from gloam.front.python.interning import PythonTypes


def compile_one(count):
    @gl.struct
    class Sample:
        weights: gl.FixedArray[gl.f32, count]

    @gl.compute
    def kernel(samples: gl.Array[Sample]):
        pair = samples[0], [0.5] * (count + 1)
        samples[1].weights[0] = pair[1][gl.global_id().x]

    kernel.shader.to_spirv()
    return weakref.ref(Sample)


def live_types():
    gc.collect()
    return sum(issubclass(type(each), Type) for each in gc.get_objects())


def test_no_type_outlives_its_kernel_and_its_class():
    compile_one(1)
    before = live_types()
    classes = [compile_one(count) for count in range(101, 111)]
    assert live_types() <= before
    assert [each() for each in classes] == [None] * 10


def test_an_array_is_one_type_while_it_is_used():
    annotation = gl.FixedArray[gl.f32, 77]
    gc.collect()
    assert PythonTypes().array(F32, 77) is annotation.type
