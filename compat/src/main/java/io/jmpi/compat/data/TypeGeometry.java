package io.jmpi.compat.data;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;
import static io.jmpi.compat.base.ErrorClass.ERR_TYPE;
import static java.util.Objects.requireNonNull;

import io.jmpi.Datatype;
import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The geometry of an MPI datatype, in bytes. Immutable.
 *
 * <p>Data is moved as untyped bytes, since MPI matches types by rules that are looser than the runtime's. Only
 * reductions and accumulations see it as values. Other collectives use the {@link #typed} form, so that the runtime
 * finds ranks that disagree on the basic type.
 */
public final class TypeGeometry {
    private static final List<Datatype> NUMBERS = List.of(Datatype.INT, Datatype.LONG, Datatype.FLOAT, Datatype.DOUBLE);

    /** Stands for a datatype that is null or freed, which is an error only in an argument that matters. */
    public static final TypeGeometry INVALID = basic(Datatype.BYTE);

    /** The runtime's type if this is a single int, long, float or double, and otherwise null. */
    public final @Nullable Datatype numbers;

    private final TypeMap map;
    private final TypeSignature signature;

    /** The runtime's type for reductions. Unlike the map, it includes the padding of a pair such as SHORT_INT. */
    private final Datatype values;

    /** The runtime's type for moving the data: a basic type if it is dense, or else a type that skips the gaps. */
    private final Datatype carrier;

    private final long carriersPerElement;

    /** What the elements of a buffer must be, or null if the type mixes basic types. */
    final @Nullable Primitive element;

    /** This geometry with a carrier of bytes, which is the reverse of {@link #typed}. */
    final TypeGeometry untyped;

    /** Made when it is first needed. Threads that race make equivalent ones. */
    private @Nullable TypeGeometry typed;

    private TypeGeometry(TypeMap map, TypeSignature signature, Datatype values, @Nullable Primitive element) {
        this.untyped = this;
        this.element = element;
        this.map = map;
        this.signature = signature;
        this.values = values;
        this.numbers = NUMBERS.contains(values) ? values : null;
        this.carrier = map.isDense() ? Datatype.BYTE : relabelled(Primitive.BYTE);
        this.carriersPerElement = map.isDense() ? map.extent() : 1;
    }

    private TypeGeometry(TypeGeometry untyped, Datatype unit) {
        this.untyped = untyped;
        this.element = untyped.element;
        this.map = untyped.map;
        this.signature = untyped.signature;
        this.values = untyped.values;
        this.numbers = untyped.numbers;
        this.carrier = map.isDense()
                ? unit
                : relabelled(requireNonNull(RuntimeAccess.mapOf(unit).primitive()));
        this.carriersPerElement = map.isDense() ? map.extent() / unit.byteSize() : 1;
    }

    /** A number, real or complex. */
    public static TypeGeometry basic(Datatype type) {
        TypeMap map = RuntimeAccess.mapOf(type);
        return new TypeGeometry(
                map, TypeSignature.basic((int) type.byteSize(), map.alignment()), type, map.primitive());
    }

    /** A boolean, which reductions see as an unsigned byte, as they do in Open MPI. */
    public static TypeGeometry bool() {
        TypeGeometry number = basic(Datatype.UINT8);
        return new TypeGeometry(number.map, number.signature, number.values, Primitive.BOOLEAN);
    }

    /** A value and its index, laid out as C's struct. */
    public static TypeGeometry pair(Datatype pair, Datatype value) {
        TypeGeometry parts = struct(
                new int[] {1, 1}, new int[] {0, (int) pair.extent() / 2}, List.of(basic(value), basic(Datatype.INT)));
        return new TypeGeometry(
                parts.map, parts.signature, pair, RuntimeAccess.mapOf(pair).primitive());
    }

    public static TypeGeometry struct(int[] lengths, int[] displacements, List<TypeGeometry> members) {
        if (displacements.length < lengths.length || members.size() < lengths.length) {
            throw ERR_ARG.error("a datatype of " + lengths.length
                    + " blocks lacks a displacement or a type; give one for each block");
        }
        List<TypeMap> maps = new ArrayList<>();
        List<TypeMap> values = new ArrayList<>();
        List<TypeSignature.Repeat> runs = new ArrayList<>();
        for (int i = 0; i < lengths.length; i++) {
            TypeGeometry member = members.get(i).checked();
            int length = MpiError.checkCount(lengths[i]);
            int displacement = displacements[i];
            maps.add(nested(() -> member.map.times(length).shifted(displacement)));
            values.add(nested(() -> member.valueMap().times(length).shifted(displacement)));
            runs.add(new TypeSignature.Repeat(length, member.signature));
        }
        return nested(() -> {
            TypeMap all = TypeMap.concatenate(values).padded();
            return new TypeGeometry(
                    TypeMap.concatenate(maps).padded(), TypeSignature.of(runs), describe(all), all.primitive());
        });
    }

    public TypeGeometry vector(int count, int length, long strideBytes) {
        long blocks = MpiError.checkCount(length) == 0 ? 0 : MpiError.checkCount(count);
        return derive(
                blocks * length,
                old -> old.times(length).repeated(blocks, strideBytes).padded());
    }

    /** Each displacement is in units of that many bytes. */
    public TypeGeometry indexed(int[] lengths, int[] displacements, long unit) {
        if (displacements.length < lengths.length) {
            throw ERR_ARG.error("there are " + lengths.length + " block lengths but " + displacements.length
                    + " displacements; give one for each block");
        }
        return derive(
                IntStream.of(lengths).mapToLong(MpiError::checkCount).sum(),
                old -> TypeMap.concatenate(IntStream.range(0, lengths.length)
                                .mapToObj(i -> old.times(lengths[i]).shifted(displacements[i] * unit))
                                .toList())
                        .padded());
    }

    public TypeGeometry resized(long lowerBound, long extent) {
        return derive(1, old -> old.withBounds(lowerBound, extent));
    }

    public TypeGeometry checked() {
        if (equals(INVALID)) {
            throw ERR_TYPE.error("the datatype is null or has been freed; give one that is in use");
        }
        return this;
    }

    public TypeMap map() {
        return checked().map;
    }

    public long size() {
        return map().layout().size();
    }

    /** The length of a message of that many elements. */
    public long lengthOf(int count) {
        return Math.multiplyExact(size(), MpiError.checkCount(count));
    }

    public long extent() {
        return map().extent();
    }

    public TypeSignature signature() {
        return checked().signature;
    }

    public Datatype values() {
        return checked().values;
    }

    /** The basic type of all its values, or null if it mixes several. */
    public @Nullable Primitive primitive() {
        return valueMap().primitive();
    }

    public Datatype carrier() {
        return checked().carrier;
    }

    /**
     * The same type, moved as values of its basic type. A complex number counts as two real ones. BYTE, PACKED and a
     * type that mixes basic types stay bytes, which match every type.
     */
    public TypeGeometry typed() {
        TypeGeometry known = typed;
        if (known == null) {
            Datatype basic = element == Primitive.BOOLEAN ? Datatype.UINT8 : numberOf(map.primitive());
            known = basic.equals(Datatype.BYTE) || size() == 0 ? untyped : new TypeGeometry(untyped, basic);
            typed = known;
        }
        return known;
    }

    boolean isTyped() {
        return !equals(untyped);
    }

    /** The predefined type as which a buffer of a {@link #carrier} is moved. */
    public static Datatype unitOf(Datatype carrier) {
        Primitive primitive = RuntimeAccess.mapOf(carrier).primitive();
        return primitive == Primitive.UINT8 ? Datatype.UINT8 : numberOf(primitive);
    }

    long carriersIn(long count) {
        return count * carriersPerElement;
    }

    /** The same bytes, as values of another kind. */
    private Datatype relabelled(Primitive primitive) {
        return describe(
                new TypeMap(map.layout(), primitive, map.bounds(), map.reach(), primitive.partBytes, map.resized()));
    }

    private static Datatype numberOf(@Nullable Primitive primitive) {
        return switch (primitive) {
            case CHAR -> Datatype.CHAR;
            case SHORT -> Datatype.SHORT;
            case INT -> Datatype.INT;
            case LONG -> Datatype.LONG;
            case FLOAT, FLOAT_COMPLEX -> Datatype.FLOAT;
            case DOUBLE, DOUBLE_COMPLEX -> Datatype.DOUBLE;
            case null, default -> Datatype.BYTE;
        };
    }

    private TypeMap valueMap() {
        return RuntimeAccess.mapOf(values());
    }

    private TypeGeometry derive(long copies, UnaryOperator<TypeMap> arrange) {
        return nested(() -> new TypeGeometry(
                arrange.apply(map()), signature.times(copies), describe(arrange.apply(valueMap())), element));
    }

    /** The runtime refuses a type that is nested too deeply. */
    private static <T> T nested(Supplier<T> making) {
        try {
            return making.get();
        } catch (IllegalArgumentException e) {
            throw MpiError.as(ERR_TYPE, e);
        }
    }

    private static Datatype describe(TypeMap map) {
        return RuntimeAccess.derive("of a type with size " + map.layout().size() + " and extent " + map.extent(), map);
    }
}
