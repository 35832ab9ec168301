package io.jmpi.runtime.datatype;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.PaddingLayout;
import java.lang.foreign.SequenceLayout;
import java.lang.foreign.StructLayout;
import java.lang.foreign.UnionLayout;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Reads FFM's descriptions of memory as type maps. */
public final class MemoryLayouts {
    private static final Map<Class<?>, Primitive> BY_CARRIER = Map.ofEntries(
            Map.entry(byte.class, Primitive.BYTE),
            Map.entry(boolean.class, Primitive.BOOLEAN),
            Map.entry(short.class, Primitive.SHORT),
            Map.entry(char.class, Primitive.CHAR),
            Map.entry(int.class, Primitive.INT),
            Map.entry(long.class, Primitive.LONG),
            Map.entry(float.class, Primitive.FLOAT),
            Map.entry(double.class, Primitive.DOUBLE),
            Map.entry(MemorySegment.class, Primitive.LONG));

    /** A layout may be a member of others many times over, and is read only once. */
    private final IdentityHashMap<MemoryLayout, TypeMap> known = new IdentityHashMap<>();

    private MemoryLayouts() {}

    /** Padding is skipped, but counts towards the extent. */
    public static TypeMap typeMapOf(MemoryLayout layout) {
        return new MemoryLayouts().read(layout, 0);
    }

    /** {@code depth} is the number of layouts that enclose this one. */
    private TypeMap read(MemoryLayout layout, int depth) {
        TypeMap map = known.get(layout);
        if (map != null) {
            return map;
        }
        Layout.checkDepth(depth);
        TypeMap contents = switch (layout) {
            case ValueLayout value -> TypeMap.of(primitiveOf(value));
            case PaddingLayout _ -> TypeMap.concatenate(List.of());
            case SequenceLayout sequence ->
                read(sequence.elementLayout(), depth + 1).times(sequence.elementCount());
            case StructLayout struct -> membersOf(struct, depth);
            case UnionLayout _ ->
                throw new IllegalArgumentException(
                        "the union " + layout.name().orElse("of " + layout.byteSize() + " bytes")
                                + " does not say which member it holds; put that member in its place, with padding");
        };
        map = contents.spanning(layout.byteSize());
        known.put(layout, map);
        return map;
    }

    private TypeMap membersOf(StructLayout struct, int depth) {
        List<TypeMap> members = new ArrayList<>();
        long offset = 0;
        for (MemoryLayout member : struct.memberLayouts()) {
            members.add(read(member, depth + 1).shifted(offset));
            offset += member.byteSize();
        }
        return TypeMap.concatenate(members);
    }

    private static Primitive primitiveOf(ValueLayout value) {
        if (value.byteSize() > 1 && !value.order().equals(ByteOrder.nativeOrder())) {
            throw new IllegalArgumentException(value
                    + " is not in native byte order; use withOrder(ByteOrder.nativeOrder()), or describe it as bytes");
        }
        return Objects.requireNonNull(BY_CARRIER.get(value.carrier()));
    }
}
