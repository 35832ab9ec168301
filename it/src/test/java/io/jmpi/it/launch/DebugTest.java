package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.IllegalConnectorArgumentsException;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Running;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DebugTest {
    @Test
    void onlyTheChosenRankWaitsForADebuggerAtThePortThatIsPrinted() throws InterruptedException {
        try (Running job = Jmpirun.of("-n", "2", "--debug", "1", "--debug-wait")
                .program(Plain.class, "stdin")
                .start()) {
            String notice = job.awaitError(0, "\n").strip();
            assertThat(notice).matches("jmpirun: rank 1 waits for a debugger at 127\\.0\\.0\\.1:\\d+");
            job.awaitLines("0 read", 1);
            assertThat(job.awaitLines("", 1)).hasSize(1);

            Processes.assertEventually("it listens", () -> resume(notice.substring(notice.lastIndexOf(':') + 1)));

            assertThat(job.await().assertSuccess().lines()).containsExactly("0 read 0", "1 read 0");
        }
    }

    private static boolean resume(String port) {
        AttachingConnector connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(one -> one.transport().name().equals("dt_socket"))
                .findFirst()
                .orElseThrow();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("127.0.0.1");
        arguments.get("port").setValue(port);
        try {
            VirtualMachine rank = connector.attach(arguments);
            // The first event is the JVM's start, for which it has suspended itself.
            rank.eventQueue().remove();
            rank.dispose();
            return true;
        } catch (IOException notYet) {
            return false;
        } catch (IllegalConnectorArgumentsException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
