package io.jmpi.train;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Names everything that one step of training leaves for the next: the parameters, the optimizer's state, and any
 * counters. {@link Checkpoints} saves and loads it, and {@link ElasticLoop} restores it after a failure. It copies
 * nothing, but refers to the program's own memory, which may be on the heap, in native memory or on a GPU. This class
 * is not thread-safe.
 *
 * {@snippet :
 * float[] weights = new float[1000];
 * float[] momentum = new float[1000];
 * TrainingState state = new TrainingState()
 *         .add("weights", MpiBuffer.of(weights))
 *         .add("momentum", MpiBuffer.of(momentum));
 * }
 *
 * <p>All ranks must add the same names, types and counts in the same order.
 */
public final class TrainingState {
    private static final long DIGEST_FACTOR = 0x9E37_79B9_7F4A_7C15L;

    private final Set<String> names = new HashSet<>();
    private final SequencedMap<TensorSpec, MpiBuffer> replicated = new LinkedHashMap<>();
    private final List<ShardedTensor> sharded = new ArrayList<>();
    private boolean frozen;

    /** Makes a state without tensors. */
    public TrainingState() {}

    /**
     * Adds a tensor that is the same on all ranks. If it has {@linkplain MpiBuffer#withStream a stream}, jmpi waits for
     * that before it reads or overwrites the tensor.
     *
     * @param name identifies the tensor in a checkpoint; 1 to 65,535 bytes in UTF-8
     * @param tensor the program's own buffer
     * @return this state
     * @throws IllegalArgumentException if the name is taken or not valid, the buffer is read-only, or its type is
     *     derived or a pair
     * @throws IllegalStateException if {@link ElasticLoop#run} has been called with this state
     */
    public TrainingState add(String name, MpiBuffer tensor) {
        TensorSpec spec = new TensorSpec(name, tensor.datatype(), tensor.count());
        if (RuntimeAccess.refOf(tensor).memory.isReadOnly()) {
            throw new IllegalArgumentException("tensor '" + name + "' is read-only, so it could not be restored;"
                    + " give a writable buffer, or leave a constant out of the state");
        }
        claim(name);
        replicated.put(spec, tensor);
        return this;
    }

    /**
     * Adds each of these tensors, as {@code name.0}, {@code name.1} and so on.
     *
     * @param name the start of each tensor's name
     * @param tensors the program's own buffers, which are the same on all ranks
     * @return this state
     * @throws IllegalArgumentException if {@link #add(String, MpiBuffer)} refuses one of them
     * @throws IllegalStateException if {@link ElasticLoop#run} has been called with this state
     */
    public TrainingState add(String name, List<MpiBuffer> tensors) {
        for (int index = 0; index < tensors.size(); index++) {
            add(name + "." + index, tensors.get(index));
        }
        return this;
    }

    /**
     * Adds a tensor of which each rank holds only its {@link Share}.
     *
     * @param name identifies the tensor in a checkpoint; 1 to 65,535 bytes in UTF-8
     * @param type the type of the elements, which must not be derived or a pair
     * @param count the number of elements in all shares together; 0 or more
     * @param allocator returns a new buffer for a share, with the values that training starts from. jmpi calls it
     *     whenever this rank's share changes, overwrites the values if it has later ones, and closes the buffer that
     *     this one replaces
     * @return the tensor, which has no share until {@link #shardOver} is called
     * @throws IllegalArgumentException if the name is taken or not valid, the type is not allowed, or the count is
     *     negative or amounts to 2<sup>63</sup> bytes or more
     * @throws IllegalStateException if {@link ElasticLoop#run} has been called with this state
     */
    public ShardedTensor addSharded(String name, Datatype type, long count, Function<Share, MpiBuffer> allocator) {
        ShardedTensor tensor =
                new ShardedTensor(new TensorSpec(name, type, count), Objects.requireNonNull(allocator, "allocator"));
        claim(name);
        sharded.add(tensor);
        return tensor;
    }

    /**
     * Gives each sharded tensor the buffer for this rank's share, unless it has that already. No values move between
     * ranks. {@link Checkpoints#load} and {@link ElasticLoop} call this themselves.
     *
     * @param communicator the ranks among which the tensors are divided
     * @throws IllegalArgumentException if an allocator returns a buffer of the wrong type or count
     */
    public void shardOver(Communicator communicator) {
        sharded.forEach(tensor -> tensor.assign(communicator.rank(), communicator.size()));
    }

    Map<TensorSpec, MpiBuffer> replicated() {
        return Collections.unmodifiableMap(replicated);
    }

    List<ShardedTensor> sharded() {
        return Collections.unmodifiableList(sharded);
    }

    /** The replicated tensors, and then the sharded ones. */
    List<TensorSpec> specs() {
        return Stream.concat(replicated.keySet().stream(), sharded.stream().map(tensor -> tensor.spec))
                .toList();
    }

    /** A number that is the same on ranks which have added the same tensors. */
    long digest() {
        long digest = replicated.size();
        for (TensorSpec spec : specs()) {
            digest = digest * DIGEST_FACTOR + spec.name().hashCode();
            digest = digest * DIGEST_FACTOR + TensorSpec.TYPES.indexOf(spec.type());
            digest = digest * DIGEST_FACTOR + spec.count();
        }
        return digest;
    }

    /** Refuses further tensors, which a running loop would not restore. */
    void freeze() {
        frozen = true;
    }

    private void claim(String name) {
        if (frozen) {
            throw new IllegalStateException(
                    "tensor '" + name + "' comes after the loop has started; add all tensors before ElasticLoop.run");
        }
        if (!names.add(name)) {
            throw new IllegalArgumentException("the state has a tensor '" + name + "' already; give another name");
        }
    }
}
