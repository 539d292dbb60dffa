// Computes and allocates for as many milliseconds as its argument says.
import java.util.TreeMap;

public class Work {
    static long sink;

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int fillMap() {
        TreeMap<String, Integer> map = new TreeMap<>();
        for (int i = 0; i < 3000; i++) map.merge("key" + i * 7919 % 1000, i, Integer::sum);
        return map.size();
    }

    static void drive(long until) {
        while (System.currentTimeMillis() < until) sink += fibonacci(25) + fillMap();
    }

    public static void main(String[] arguments) {
        drive(System.currentTimeMillis() + Long.parseLong(arguments[0]));
    }
}
