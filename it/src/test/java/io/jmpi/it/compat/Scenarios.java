package io.jmpi.it.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

/**
 * A program of three ranks that runs every method of the scenario classes, in one job, since the package {@code mpi}
 * can be initialised only once in a process.
 */
public final class Scenarios {
    static final int SIZE = 3;
    static final Intracomm WORLD = MPI.COMM_WORLD;

    private static final List<Class<?>> CLASSES = List.of(
            MessageScenarios.class,
            SendScenarios.class,
            IsolationScenarios.class,
            BufferScenarios.class,
            TypeScenarios.class,
            CollectiveScenarios.class,
            CollectiveTypeScenarios.class,
            CommunicatorScenarios.class,
            IntercommScenarios.class,
            TopologyScenarios.class,
            WindowScenarios.class,
            FileScenarios.class);

    /** A call that is expected to fail. */
    interface Call {
        void run() throws MPIException;
    }

    private Scenarios() {}

    public static void main(String[] args) throws Exception {
        MPI.Init(args);
        WORLD.setErrhandler(MPI.ERRORS_RETURN);
        MPI.COMM_SELF.setErrhandler(MPI.ERRORS_RETURN);
        for (Method scenario : all()) {
            scenario.invoke(null);
            WORLD.barrier();
            if (WORLD.getRank() == 0) {
                System.out.println("passed " + scenario.getName());
            }
        }
        MPI.Finalize();
    }

    static List<Method> all() {
        return CLASSES.stream()
                .flatMap(type -> Stream.of(type.getDeclaredMethods()).sorted(Comparator.comparing(Method::getName)))
                .filter(method -> !Modifier.isPrivate(method.getModifiers()))
                .toList();
    }

    static void assertFails(int errorClass, String text, Call call) {
        assertThatThrownBy(call::run)
                .hasMessageContaining(text)
                .isInstanceOfSatisfying(
                        MPIException.class,
                        e -> assertThat(e.getErrorClass()).as(e.getMessage()).isEqualTo(errorClass));
    }
}
