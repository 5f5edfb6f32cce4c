-- Loads, indexes, joins and sorts a table in memory.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, price REAL);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000)
INSERT INTO orders SELECT i, i * 7919 % 20011, 'item' || (i * 104729 % 5003), i % 997 / 10.0 FROM n;
CREATE INDEX by_customer ON orders(customer);
SELECT count(*), sum(a.price * b.price) FROM orders a JOIN orders b ON a.customer = b.customer;
SELECT item, sum(price) AS total FROM orders GROUP BY item ORDER BY total DESC, item LIMIT 3;
