package io.jmpi.djl;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.ParameterStore;
import ai.djl.training.Trainer;
import ai.djl.training.TrainingConfig;
import ai.djl.util.Pair;
import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiException;
import io.jmpi.train.GradientSynchronizer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A trainer whose steps use the average of all ranks' gradients. All ranks start from rank 0's parameters, and hold the
 * same ones after each step. Use it wherever DJL takes a {@link Trainer}. It is not thread-safe. In this example,
 * {@code model} is a DJL model, and {@code dataset} yields this rank's batches, as it does with a
 * {@link ShardedSampler}.
 *
 * {@snippet :
 * TrainingConfig config = new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss())
 *         .optDevices(new Device[] {Device.cpu()});
 * try (DataParallelTrainer trainer = DataParallelTrainer.builder(mpi, world).build(model, config)) {
 *     trainer.initialize(new Shape(1, 784));
 *     EasyTrain.fit(trainer, 10, dataset, null);
 *     trainer.join();
 * }
 * }
 *
 * <p>DJL's own trainer takes its {@link ai.djl.training.ParameterServer} from the engine, and keeps it private. So this
 * class overrides every method that uses the parameters.
 */
public final class DataParallelTrainer extends Trainer {
    /** A parameter of these types that has no gradient may be one that the forward pass changes. */
    private static final Set<Parameter.Type> STATISTICS =
            Set.of(Parameter.Type.RUNNING_MEAN, Parameter.Type.RUNNING_VAR, Parameter.Type.OTHER);

    private final Device device;
    private final Replicas replicas;
    private final AveragingParameterServer server;
    private final ParameterStore store;

    /** The model's parameters when the ranks were last made alike. */
    private @Nullable List<Parameter> shared;

    private boolean ranForward;
    private boolean closed;

    private DataParallelTrainer(
            Communicator ranks,
            GradientSynchronizer.Builder synchronizer,
            Consumer<NDList> beforeUpdate,
            Model model,
            TrainingConfig config) {
        super(model, config);
        device = getDevices()[0];
        server = new AveragingParameterServer(synchronizer, config.getOptimizer(), beforeUpdate, getManager(), device);
        store = new ParameterStore(getManager(), false);
        store.setParameterServer(server, getDevices());
        replicas = new Replicas(ranks, getManager(), device);
    }

    /**
     * Starts to describe a trainer.
     *
     * @param mpi this rank's connection to the job
     * @param communicator the ranks that train together, which must belong to {@code mpi}
     * @return a builder with the default options
     */
    public static Builder builder(Mpi mpi, Communicator communicator) {
        return new Builder(Objects.requireNonNull(mpi, "mpi"), Objects.requireNonNull(communicator, "communicator"));
    }

    /**
     * Initializes the parameters that have no values yet, and then gives all ranks those of rank 0. All ranks must make
     * this call. Without this call, the first {@code forward} does the same.
     *
     * @param shapes the shapes of the model's inputs
     * @throws MpiException if the ranks' models differ, or a rank has failed
     * @throws IllegalArgumentException if the model or a parameter has a type that DJL cannot train, such as bfloat16
     * @throws IllegalStateException if the trainer is closed, or a parameter has no values
     */
    @Override
    public void initialize(Shape... shapes) {
        checkOpen();
        Model model = getModel();
        Tensors.checkType("the model", model.getDataType(), /* trainable */ false);
        model.getBlock().initialize(model.getNDManager(), model.getDataType(), shapes);
        shared = null;
        var _ = shareParameters();
    }

    /**
     * Runs the model's forward pass for training. If {@link #initialize} has not been called, the first pass does its
     * work, so all ranks must take part.
     *
     * @param input this rank's batch
     * @return the model's output
     * @throws MpiException if the ranks' models differ, or a rank has failed
     * @throws IllegalArgumentException if the model or a parameter has a type that DJL cannot train, such as bfloat16
     * @throws IllegalStateException if the trainer is closed, or a parameter has no values
     */
    @Override
    public NDList forward(NDList input) {
        long begin = beginForward(input);
        try {
            return getModel().getBlock().forward(store, input, true);
        } finally {
            addMetric("forward", begin);
        }
    }

    /**
     * Runs the forward pass like {@link #forward(NDList)}, for a model that also needs the labels.
     *
     * @param data this rank's batch
     * @param labels the labels of that batch
     * @return the model's output
     * @throws MpiException if the ranks' models differ, or a rank has failed
     * @throws IllegalArgumentException if the model or a parameter has a type that DJL cannot train, such as bfloat16
     * @throws IllegalStateException if the trainer is closed, or a parameter has no values
     */
    @Override
    public NDList forward(NDList data, NDList labels) {
        long begin = beginForward(data);
        try {
            return getModel().getBlock().forward(store, data, labels, null);
        } finally {
            addMetric("forward", begin);
        }
    }

    /**
     * Runs the model for inference, without communicating with other ranks.
     *
     * @param input the batch to evaluate
     * @return the model's output
     */
    @Override
    public NDList evaluate(NDList input) {
        return getModel().getBlock().forward(store, input, false, null);
    }

    /**
     * Updates the parameters with the average of all ranks' gradients. A rank that has run no backward pass, or whose
     * pass did not reach a parameter, adds zeros. All ranks also get the running statistics of the lowest rank that has
     * run a forward pass. All ranks must make this call.
     *
     * @throws MpiException if a rank has failed, or has frozen other parameters. The optimizer has then not run on this
     *     rank, though it may have on others
     * @throws IllegalStateException if the trainer is closed, or a parameter has no values
     */
    @Override
    public void step() {
        long begin = System.nanoTime();
        var _ = takeStep(/* hasData */ true);
        addMetric("step", begin);
    }

    /**
     * Says that this rank has run out of data, and returns when all ranks have. Meanwhile it adds zeros to the steps of
     * the others, and makes the same updates, so its optimizer's state stays like theirs. Training may go on
     * afterwards. All ranks must make this call.
     *
     * @throws MpiException if a rank has failed, or has frozen other parameters
     * @throws IllegalStateException if the trainer is closed, or a parameter has no values
     */
    public void join() {
        boolean othersHaveData = true;
        while (othersHaveData) {
            othersHaveData = takeStep(/* hasData */ false);
        }
    }

    /** Frees the trainer's resources, without waiting for other ranks. A second call does nothing. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        try (replicas;
                server) {
            store.sync();
        } finally {
            super.close();
        }
    }

    /** Returns the time at which the pass itself begins. */
    private long beginForward(NDList input) {
        if (getModel().getBlock().isInitialized()) {
            var _ = shareParameters();
        } else {
            initialize(input.getShapes());
        }
        ranForward = true;
        return System.nanoTime();
    }

    /** Returns false if no rank has data, and then there is no step. */
    private boolean takeStep(boolean hasData) {
        List<Parameter> parameters = shareParameters();
        Replicas.StepStart start = replicas.startStep(
                hasData,
                ranForward,
                parameters.stream().map(Parameter::requiresGradient).toList());
        if (!start.anyHasData()) {
            return false;
        }
        ranForward = false;
        if (start.firstForward() >= 0) {
            List<Parameter> statistics =
                    parameters.stream().filter(DataParallelTrainer::isStatistic).toList();
            replicas.broadcast(arraysOf(statistics), start.firstForward());
        }
        store.updateAllParameters();
        server.finishStep(trainableNames(), hasData);
        return true;
    }

    /** By the parameters' ids. A parameter that several blocks share has its first name. */
    private SequencedMap<String, String> trainableNames() {
        SequencedMap<String, String> names = new LinkedHashMap<>();
        for (Pair<String, Parameter> named : getModel().getBlock().getParameters()) {
            if (named.getValue().requiresGradient()) {
                names.putIfAbsent(named.getValue().getId(), named.getKey());
            }
        }
        return names;
    }

    /** Returns the model's parameters, each once. Gives all ranks those of rank 0 if the list is a new one. */
    private List<Parameter> shareParameters() {
        checkOpen();
        List<Parameter> parameters = getModel().getBlock().getParameters().values().stream()
                .distinct()
                .toList();
        if (!parameters.equals(shared)) {
            getModel().getBlock().getParameters().forEach(DataParallelTrainer::check);
            replicas.startAlike(arraysOf(parameters));
            shared = parameters;
        }
        return parameters;
    }

    /** Those that training uses, which are copies if the model lies on another device. */
    private List<NDArray> arraysOf(List<Parameter> parameters) {
        return parameters.stream()
                .map(parameter -> store.getValue(parameter, device, true))
                .toList();
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("this trainer is closed; use it only inside its try block");
        }
    }

    private static boolean isStatistic(Parameter parameter) {
        Parameter.Type type = parameter.getType();
        return !parameter.requiresGradient() && (type == null || STATISTICS.contains(type));
    }

    private static void check(Pair<String, Parameter> named) {
        Parameter parameter = named.getValue();
        if (!parameter.isInitialized()) {
            throw new IllegalStateException("parameter " + named.getKey() + " has no values, so the ranks cannot start"
                    + " alike; call initialize on the trainer, and have each block initialize all its children in"
                    + " initializeChildBlocks");
        }
        Tensors.checkType(
                "parameter " + named.getKey(), parameter.getArray().getDataType(), parameter.requiresGradient());
    }

    /** Collects the options of a trainer, which all ranks must set to the same values. It is not thread-safe. */
    public static final class Builder {
        private final Mpi mpi;
        private final Communicator communicator;
        private @Nullable Long bucketBytes;
        private @Nullable Datatype wire;
        private Consumer<NDList> beforeUpdate = _ -> {};

        private Builder(Mpi mpi, Communicator communicator) {
            this.mpi = mpi;
            this.communicator = communicator;
        }

        /**
         * Sets how many bytes of small gradients are averaged together, as
         * {@link GradientSynchronizer.Builder#bucketBytes} does.
         *
         * @param bytes the size in bytes; 1 or more, which {@link #build} checks
         * @return this builder
         */
        public Builder bucketBytes(long bytes) {
            bucketBytes = bytes;
            return this;
        }

        /**
         * Sends {@code FLOAT32} gradients in half the bytes, as {@link GradientSynchronizer.Builder#compress} does. The
         * model's tensors keep their types.
         *
         * @param onTheWire {@link Datatype#BFLOAT16} or {@link Datatype#FLOAT16}, which {@link #build} checks
         * @return this builder
         */
        public Builder compress(Datatype onTheWire) {
            wire = Objects.requireNonNull(onTheWire, "onTheWire");
            return this;
        }

        /**
         * Sets code that runs in each step, between the averaging and the optimizer, for example to clip or log the
         * gradients. It runs on every rank, even on one that has {@linkplain DataParallelTrainer#join joined}.
         *
         * @param action gets the average gradient of each trainable parameter, as a dense tensor with that parameter's
         *     name. It may change them in place, in the same way on all ranks. They are closed when the step ends
         * @return this builder
         */
        public Builder beforeUpdate(Consumer<NDList> action) {
            beforeUpdate = Objects.requireNonNull(action, "action");
            return this;
        }

        /**
         * Makes the trainer, in place of {@code model.newTrainer(config)}. All ranks must make this call.
         *
         * @param model this rank's copy of the model
         * @param config DJL's configuration, which must name exactly one device
         * @return the trainer, which you must close
         * @throws IllegalArgumentException if the configuration does not have exactly one device, or an option is not
         *     valid
         * @throws MpiException if a rank has failed, or communication fails for another reason
         */
        public DataParallelTrainer build(Model model, TrainingConfig config) {
            GradientSynchronizer.Builder synchronizer = GradientSynchronizer.builder(mpi, communicator);
            if (bucketBytes != null) {
                synchronizer.bucketBytes(bucketBytes);
            }
            if (wire != null) {
                synchronizer.compress(wire);
            }
            if (config.getDevices().length != 1) {
                throw new IllegalArgumentException("a rank trains on one device, but the configuration has "
                        + Arrays.toString(config.getDevices())
                        + "; start a rank for each, and give each rank its own with optDevices");
            }
            prepare(model, config);
            return new DataParallelTrainer(communicator, synchronizer, beforeUpdate, model, config);
        }

        /**
         * An engine's {@code newTrainer} also sets the model's initializers, and unfreezes a model that was loaded. The
         * trainer that it makes here has no listeners, so nothing else sees it.
         */
        private static void prepare(Model model, TrainingConfig config) {
            DefaultTrainingConfig bare =
                    new DefaultTrainingConfig(config.getLossFunction()).optDevices(config.getDevices());
            bare.getInitializers().addAll(config.getInitializers());
            model.newTrainer(bare).close();
        }
    }
}
