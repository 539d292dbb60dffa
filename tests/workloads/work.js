// Computes and allocates for as many milliseconds as its argument says.
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function shuffleRecords() {
  const records = Array.from({ length: 2000 }, (_, id) => ({ id, name: `n${(id * 7919) % 2000}` }));
  records.sort((a, b) => (a.name < b.name ? -1 : 1));
  return JSON.parse(JSON.stringify(records)).filter((record) => /1.*2/.test(record.name)).length;
}

function drive(until) {
  while (Date.now() < until) fibonacci(25 + (shuffleRecords() % 1));
}

drive(Date.now() + Number(process.argv[2]));
